// The write-ahead log, and the file's place on its disk.
#include <doctest/doctest.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include "fixtures.hpp"
#include "storage/core/change_watch.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/simnode/socket.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;
using namespace std::chrono_literals;

TEST_CASE("no checkpoint begins on a log that is wholly copied") {
  const scratch_directory folder;
  // Closing a descriptor of this file would drop SQLite's locks on it, so it outlives the writer.
  simnode::descriptor index;
  std::atomic<int> passes = 0;
  std::atomic<int> on_copied_log = 0;
  const auto look = [&] {
    std::this_thread::sleep_for(3ms);
    // SQLite's "WAL-mode File Format" gives the places of mxFrame and nBackfill.
    std::array<std::uint32_t, 25> header{};
    if (::pread(index.get(), header.data(), sizeof header, 0) != sizeof header) return;
    ++passes;
    if (header[96 / 4] >= header[16 / 4]) ++on_copied_log;
  };
  const auto gate = std::make_shared<reader_gate>();
  writer store{folder / "s.db", {.readers = gate, .log_bytes = 400'000, .before_checkpoint = look}};
  index = {::open((folder / "s.db-shm").c_str(), O_RDONLY), "open"};
  for (const test_block& each : grown({}, 300)) {
    if (each.height % 50 == 0) const reader_gate::pass reading{*gate, reader_gate::reader::brief};
    store.commit({.blocks = {each.ready}}, noon);
    std::this_thread::sleep_for(each.height % 5 * 1ms);
  }
  CHECK(passes > 20);
  CHECK(on_copied_log == 0);
}

TEST_CASE("readers that always overlap do not make the log grow, if they pass the gate") {
  constexpr std::int64_t limit = 1'000'000;
  const scratch_directory folder;
  const auto gate = std::make_shared<reader_gate>();
  writer store{folder / "s.db", {.readers = gate, .log_bytes = limit}};
  std::chrono::milliseconds scan_time = 30ms;
  bool writes_tips = false;
  SUBCASE("history waits for their end") {}
  SUBCASE("tips do not wait, and evict them") {
    scan_time = 1h;
    writes_tips = true;
  }
  std::atomic<int> scans = 0;
  const auto scan = [&](const std::stop_token& stop) {
    for (database connection{folder / "s.db"}; !stop.stop_requested(); ++scans) {
      const reader_gate::pass pass{*gate, reader_gate::reader::lasting};
      const read_transaction snapshot{connection};
      connection.integer("SELECT count(*) FROM block");
      for (auto left = scan_time; left > 0ms && !gate->is_evicting() && !stop.stop_requested();
           --left)
        std::this_thread::sleep_for(1ms);
    }
  };
  const std::jthread first{scan};
  const std::jthread second{scan};
  std::uintmax_t longest = 0;
  for (const test_block& each : grown({}, 150)) {
    store.commit({.blocks = {each.ready}}, noon);
    while (!writes_tips && store.in_debt()) store.upkeep(noon);
    if (writes_tips) std::this_thread::sleep_for(5ms);
    longest = std::max(longest, std::filesystem::file_size(folder / "s.db-wal"));
  }
  CHECK(scans > 2);
  // Unchecked, these commits would make a log of over 10 MB. A slow disk lets tips run ahead.
  CHECK(longest <= (writes_tips ? 4 : 2) * limit);
}

TEST_CASE("a file that is deleted or replaced takes no more commits") {
  const scratch_directory folder;
  const auto file = folder / "s.db";
  const branch chain = grown({}, 3);
  writer store{file};
  store.commit({.blocks = {chain[0].ready}}, noon);
  SUBCASE("deleted") { std::filesystem::remove(file); }
  SUBCASE("its log deleted") { std::filesystem::remove(folder / "s.db-wal"); }
  SUBCASE("replaced") { std::filesystem::rename(folder.write("other", "text"), file); }
  SUBCASE("its folder deleted") { std::filesystem::remove_all(folder.path()); }
  CHECK(fault_of([&] { store.commit({.blocks = {chain[1].ready}}, noon); }) == fault::replaced);
  CHECK(fault_of([&] { store.upkeep(noon); }) == fault::replaced);
}

TEST_CASE("a watcher is woken by a commit, and not by a store that rests") {
  const scratch_directory folder;
  writer store{folder / "s.db"};
  settle(store);
  change_watch commits{folder / "s.db"};
  store.upkeep(noon + 1s);
  CHECK_FALSE(commits.take_news());
  store.commit({.blocks = blocks_of(grown({}, 1))}, noon);
  pollfd watched{commits.descriptor(), POLLIN, 0};
  CHECK(::poll(&watched, 1, 0) == 1);
  CHECK(commits.take_news());
  CHECK_FALSE(commits.take_news());
}

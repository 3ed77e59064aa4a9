#include <doctest/doctest.h>
#include <spdlog/sinks/ringbuffer_sink.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "fixtures.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/schema.hpp"
#include "storage/core/sync_reader.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

struct file_fixture {
  scratch_directory folder;
  std::filesystem::path file = folder / "s.db";

  /// Shared memory is scratch space, which any look at a database rewrites.
  std::map<std::string, bytes> contents() const {
    std::map<std::string, bytes> all;
    for (const auto& each : std::filesystem::directory_iterator{folder.path()}) {
      if (!each.path().string().ends_with("-shm")) all[each.path().filename()] = read_file(each);
    }
    return all;
  }

  void edit(const std::string& sql, bool leave_log = false) const {
    database other{file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE};
    sqlite3_db_config(other.handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, leave_log ? 1 : 0, nullptr);
    other.execute(sql);
  }

  std::uintmax_t log_size() const { return std::filesystem::file_size(folder / "s.db-wal"); }
};

void commit_one_by_one(writer& store, const branch& chain) {
  for (const test_block& each : chain) {
    store.commit({.blocks = {each.ready}}, noon);
    while (store.in_debt()) store.upkeep(noon);
  }
}

}  // namespace

TEST_CASE_FIXTURE(file_fixture, "a file that is not a store of this format is refused untouched") {
  SUBCASE("text") { folder.write("s.db", std::string(5000, 'x')); }
  SUBCASE("one byte") { folder.write("s.db", "x"); }
  SUBCASE("another database") { edit("CREATE TABLE block(x)"); }
  SUBCASE("another database in WAL mode") { edit("PRAGMA journal_mode = WAL; CREATE TABLE t(x)"); }
  SUBCASE("another database and its log") {
    edit("PRAGMA journal_mode = WAL; CREATE TABLE t(x)", true);
  }
  SUBCASE("a newer format") {
    writer{file}.register_node("a", "net");
    edit(fmt::format("PRAGMA user_version = {}", format_version + 1));
  }
  const auto before = contents();
  CHECK(fault_of([&] { writer{file}.progress(); }) == fault::foreign);
  CHECK(fault_of([&] { database{file}.changes(); }) == fault::foreign);
  CHECK((contents() == before));
}

TEST_CASE_FIXTURE(file_fixture, "a reader creates nothing and changes nothing") {
  CHECK(fault_of([&] { database{file}.changes(); }) == fault::absent);
  CHECK(contents().empty());
  writer{file}.register_node("a", "net");
  CHECK(fault_of([&] { database{file}.execute("DELETE FROM node"); }) == fault::other);
  CHECK(contents().size() == 1);
}

TEST_CASE_FIXTURE(file_fixture, "a path that cannot be written is named") {
  CHECK_THROWS_WITH(writer{folder / "no/s.db"},
                    doctest::Contains("no/s.db: No such file or directory"));
  CHECK_THROWS_WITH(writer{folder.path()}, doctest::Contains("Is a directory"));
}

TEST_CASE_FIXTURE(file_fixture, "nodes keep their ids and networks") {
  const network custom{.name = "custom",
                       .family = chain_family::ltc,
                       .magic = {1, 2, 3, 4},
                       .genesis = coin(1).hash,
                       .p2pkh_version = 200,
                       .p2sh_versions = {7, 8},
                       .address_prefix = "cu"};
  {
    writer store{file};
    CHECK(store.register_node("a", "net") == 1);
    CHECK(store.register_node("b", custom) == 2);
    store.commit({.chains = {follow(2, grown({}, 2))}}, noon);
  }
  writer store{file};
  CHECK(store.register_node("b", custom) == 2);
  CHECK(fault_of([&] { store.register_node("b", "net"); }) == fault::conflict);
  CHECK_MESSAGE(store.register_node("a", custom) == 1, "it never reached its first network");
  network impostor = custom;
  impostor.genesis = coin(2).hash;
  CHECK(fault_of([&] { store.register_node("c", impostor); }) == fault::conflict);
  CHECK(store.progress().size() == 2);

  const network stored = read_network(store.connection(), "custom").value();
  CHECK((std::tie(stored.family, stored.magic, stored.genesis, stored.p2pkh_version,
                  stored.p2sh_versions, stored.address_prefix) ==
         std::tie(custom.family, custom.magic, custom.genesis, custom.p2pkh_version,
                  custom.p2sh_versions, custom.address_prefix)));
}

TEST_CASE_FIXTURE(file_fixture, "a second writer is refused until the first is killed") {
  std::array<int, 2> ready{};
  REQUIRE(pipe(ready.data()) == 0);
  const pid_t child = fork();
  if (child == 0) {
    writer first{file};
    first.register_node("a", "net");
    close(ready[1]);
    sleep(60);
    _exit(1);
  }
  close(ready[1]);
  char nothing = 0;
  CHECK(read(ready[0], &nothing, 1) == 0);
  close(ready[0]);
  std::filesystem::create_symlink(file, folder / "alias.db");
  CHECK(fault_of([&] { writer{file}.progress(); }) == fault::locked);
  CHECK(fault_of([&] { writer{folder / "alias.db"}.progress(); }) == fault::locked);
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  CHECK(writer{file}.progress().size() == 1);
}

TEST_CASE_FIXTURE(file_fixture, "readers during a sync see whole commits and whole switches") {
  const branch chain = grown({}, 8);
  writer store{file, cramped_options()};
  const node_id node = store.register_node("a", "net");
  store.commit({.chains = {follow(node, chain)}, .blocks = blocks_of(chain)}, noon);
  std::atomic<int> checks = 0;
  const std::jthread reading{[&](const std::stop_token& stop) {
    for (database reader{file}; !stop.stop_requested(); ++checks) {
      CHECK(to_string(read_progress(reader)[0].saved) == "0-7");
      CHECK(damage(reader) == "");
    }
  }};
  for (std::uint32_t tag = 1; tag < 30 || checks < 3; ++tag) {
    const branch next = grown(cut(chain, 3), 8, 2, tag);
    store.commit({.chains = {follow(node, next, 2)}, .blocks = blocks_of(next)}, noon);
    store.upkeep(noon);
  }
}

TEST_CASE_FIXTURE(file_fixture, "the log stays bounded, or warns of the reader that holds it") {
  const auto messages = std::make_shared<spdlog::sinks::ringbuffer_sink_mt>(10);
  const auto usual = spdlog::default_logger();
  spdlog::set_default_logger(std::make_shared<spdlog::logger>("test", messages));
  {
    constexpr std::int64_t limit = 400'000;
    writer store{file, {.log_bytes = limit}};
    commit_one_by_one(store, grown({}, 40));
    CHECK(log_size() < 2 * limit);
    CHECK(messages->last_formatted().empty());
    {
      database reader{file};
      const read_transaction held{reader};
      commit_one_by_one(store, grown({}, 40, 2, 1));
      CHECK(log_size() > 4 * limit);
      CHECK(rows(reader, "SELECT count(*) FROM block") == "40");
      CHECK(messages->last_formatted().at(0).find("a reader is holding") != std::string::npos);
    }
    commit_one_by_one(store, grown({}, 10, 2, 2));
    CHECK(log_size() <= 2 * limit);
  }
  spdlog::set_default_logger(usual);
}

TEST_CASE_FIXTURE(file_fixture, "a closed store is read from a folder that cannot be written to") {
  {
    writer store{file};
    commit_one_by_one(store, grown({}, 3));
  }
  const auto without_writing = [&](const std::function<void()>& action) {
    using std::filesystem::perms;
    std::filesystem::permissions(folder.path(), perms{0555});
    // No permission binds the superuser.
    const uid_t user = ::geteuid();
    constexpr uid_t nobody = 65534;
    if (user == 0) REQUIRE(::seteuid(nobody) == 0);
    const auto failure = fault_of(action);
    REQUIRE(::seteuid(user) == 0);
    std::filesystem::permissions(folder.path(), perms{0755});
    return failure;
  };
  std::optional<database> reading;
  CHECK(!without_writing([&] { reading.emplace(file); }));
  CHECK(rows(*reading, "SELECT count(*) FROM block") == "3");
  CHECK(damage(*reading) == "");
  CHECK(contents().size() == 1);

  const writer newcomer{file};
  CHECK(fault_of([&] { rows(*reading, "SELECT count(*) FROM block"); }) == fault::replaced);
}

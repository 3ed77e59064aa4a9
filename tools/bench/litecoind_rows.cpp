// A first sync from a real node, beside the floor client and the plain baseline.

#include <fmt/format.h>

#include "storage/baseline/plain_store.hpp"
#include "tools/bench/floor_client.hpp"
#include "tools/bench/rig/litecoind.hpp"
#include "tools/bench/timed_sync.hpp"

namespace dovetail::bench {
namespace {

/// The self-checks that regtest switches on would make the node slower than any real one.
const rig::arguments serving_flags{
    rig::litecoind::without_mweb, rig::litecoind::whitelisted, "-disablewallet",
    "-checkblockindex=0",         "-checkmempool=0",           "-checkblocks=1"};

std::filesystem::path loaded_directory(const options& settings) {
  auto directory = settings.cache / "litecoind";
  if (std::filesystem::exists(directory)) return directory;
  if (settings.litecoin_chain.empty()) {
    throw std::runtime_error{"litecoind has no chain yet: name one with --litecoin-chain"};
  }
  const auto unfinished = settings.cache / "litecoind-loading";
  std::filesystem::remove_all(unfinished);
  fmt::print(stderr, "      loading {}\n", settings.litecoin_chain.string());
  const auto file = std::filesystem::absolute(settings.litecoin_chain).string();
  rig::litecoind loader{
      unfinished,
      rig::joined(serving_flags, {"-dbcache=1000", "-loadblock=" + file, "-stopafterblockimport"})};
  const auto& ended = loader.process().wait(std::chrono::hours{1});
  if (ended.status != 0) throw std::runtime_error{"litecoind: " + ended.err};
  std::filesystem::rename(unfinished, directory);
  return directory;
}

void compare_with_baseline(context& bench, std::uint16_t port, const timed_sync& dovetail) {
  std::vector<double> runs;
  std::filesystem::path file;
  for (int run = 0; run < bench.settings().repeats; ++run) {
    file = bench.fresh_database();
    const stopwatch clock;
    {
      storage::plain_store store{file};
      download_chain(port, simnode::network_named("ltc-regtest"),
                     [&](byte_view raw) { store.add_block(raw); });
      store.commit();
      if (store.transaction_count() != dovetail.transactions) {
        throw std::runtime_error{"the baseline stored another number of transactions"};
      }
    }
    runs.push_back(clock.seconds());
  }
  const auto seconds = median(runs);
  const auto ratio = seconds / dovetail.seconds;
  bench.add({"The same with a row per input and output, and live B-tree indexes",
             fmt::format("{:.1f} s, {:.1f} times slower; {:.0f} MB", seconds, ratio,
                         megabytes(rig::stored_bytes(file))),
             "at least 8 times slower",
             ratio >= 8,
             {{"seconds", seconds}, {"file_bytes", rig::stored_bytes(file)}}});
}

void measure_against_litecoind(context& bench) {
  rig::litecoind node{loaded_directory(bench.settings()), serving_flags};
  const timed_sync timed{bench, node.port(), simnode::network_named("ltc-regtest"),
                         bench.settings().repeats};
  bench.add(
      {fmt::format("The floor: download {:.0f} MB and discard it", megabytes(timed.block_bytes)),
       fmt::format("{:.2f} s", timed.floor_seconds)});
  bench.add({fmt::format("Sync and index {:.1f} million transactions",
                         static_cast<double>(timed.transactions) / 1e6),
             fmt::format("{:.2f} s, {:.2f} times the floor; {:.1f} s of CPU", timed.seconds,
                         timed.times_floor(), timed.cpu_seconds),
             "at most 1.5 times", timed.times_floor() <= 1.5, timed.figures()});
  bench.add(timed.memory_row("Peak RSS"));
  bench.add(timed.file_row("File size, with its WAL"));
  if (bench.settings().baseline) compare_with_baseline(bench, node.port(), timed);
  node.stop();
}

const group litecoind_group{"litecoind", 10, measure_against_litecoind};

}  // namespace
}  // namespace dovetail::bench

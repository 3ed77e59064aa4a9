// A first sync from a real node, beside the floors of node and disk and two other layouts.

#include <fmt/format.h>

#include "storage/write/writer.hpp"
#include "tools/bench/disk_floor.hpp"
#include "tools/bench/floor_client.hpp"
#include "tools/bench/litecoin_chain.hpp"
#include "tools/bench/rival_sync.hpp"
#include "tools/rig/litecoind.hpp"

namespace dovetail::bench {
namespace {

/// The self-checks that regtest switches on would make the node slower than any real one.
const rig::arguments serving_flags{
    rig::litecoind::without_mweb, rig::litecoind::whitelisted, "-disablewallet",
    "-checkblockindex=0",         "-checkmempool=0",           "-checkblocks=1"};

std::filesystem::path loaded_directory(context& bench) {
  const options& settings = bench.settings();
  auto file = settings.litecoin_chain;
  auto directory =
      settings.cache /
      (file.empty() ? fmt::format("litecoind-{}", settings.small)
                    : fmt::format("litecoind-{}-{}", file.stem().string(), file_size(file)));
  if (exists(directory)) return directory;
  const auto scratch = bench.fresh_database().parent_path();
  if (file.empty()) {
    file = scratch / "chain.dat";
    write_litecoin_chain(file, settings.small);
  }
  fmt::print(stderr, "      loading {}\n", directory.string());
  rig::litecoind loader{
      scratch / "litecoind",
      rig::joined(serving_flags, {"-dbcache=1000", "-loadblock=" + absolute(file).string(),
                                  "-stopafterblockimport"})};
  const auto& ended = loader.process().wait(std::chrono::hours{1});
  if (ended.status != 0) throw std::runtime_error{"litecoind: " + ended.err};
  std::filesystem::rename(scratch / "litecoind", directory);
  return directory;
}

double median_of_runs(const context& bench, const std::function<double()>& run) {
  std::vector<double> runs(bench.settings().repeats);
  std::ranges::generate(runs, run);
  return median(runs);
}

row floor_row(std::string name, const timed_sync& timed, double ratio_max) {
  return {std::move(name),
          fmt::format("{:.2f} s, {:.2f} times the floor of {:.2f} s; {:.1f} s of CPU",
                      timed.seconds, timed.times_floor(), timed.floor_seconds, timed.cpu_seconds),
          fmt::format("at most {} times", ratio_max), timed.times_floor() <= ratio_max,
          timed.figures()};
}

/// As on Bitcoin Cash, both clients ask for plain blocks, which the node decodes and encodes again.
timed_sync time_with_plain_requests(context& bench, std::uint16_t port, network chain_network,
                                    const rig::arguments& flags = {}) {
  chain_network.name = "plain-requests";
  chain_network.family = chain_family::bch;
  const auto settings =
      fmt::format("[network.{}]\nmagic = '{}'\ngenesis_hash = '{}'\n", chain_network.name,
                  to_hex(chain_network.magic), chain_network.genesis.hex());
  return {bench, port, chain_network, bench.settings().repeats,
          rig::joined(rig::with_settings(bench.settings().cache / chain_network.name, settings),
                      flags)};
}

/// The seconds that it takes only to write the store's bytes.
struct disk_times {
  disk_times(context& bench, const timed_sync& timed) {
    const auto write_with = [&](std::int64_t log_bytes) {
      return median_of_runs(bench, [&] {
        return time_plain_writes(bench.fresh_database(), timed.file_bytes, log_bytes);
      });
    };
    alone = write_with(0);
    with_log = write_with(storage::writer_options{}.log_bytes);
  }

  double alone = 0;
  double with_log = 0;
};

row disk_row(const disk_times& disk) {
  return {"The disk alone: write and sync that many bytes",
          fmt::format("{:.2f} s; {:.2f} s with a log as well", disk.alone, disk.with_log),
          "",
          true,
          {{"seconds", disk.alone}, {"with_log_seconds", disk.with_log}}};
}

/// The node is not the limit here, so the disk may be.
row mweb_row(const timed_sync& timed, const disk_times& disk) {
  const double ratio = timed.seconds / std::max(timed.floor_seconds, disk.alone);
  return {"The same as MWEB blocks, which the node sends straight from its files",
          fmt::format("{:.2f} s, {:.2f} times the slower of the floor ({:.2f} s) and the disk "
                      "alone ({:.2f} s); {:.1f} s of CPU",
                      timed.seconds, ratio, timed.floor_seconds, disk.alone, timed.cpu_seconds),
          "at most 2.5 times", ratio <= 2.5, timed.figures()};
}

void measure_against_litecoind(context& bench) {
  const auto& chain_network = simnode::network_named("ltc-regtest");
  const int repeats = bench.settings().repeats;
  rig::litecoind node{loaded_directory(bench), serving_flags};
  const timed_sync timed{bench, node.port(), chain_network, repeats};
  if (bench.settings().litecoin_chain.empty() && timed.transactions <= bench.settings().small) {
    throw std::runtime_error{"litecoind refused part of the generated chain"};
  }
  const disk_times disk{bench, timed};
  const auto chain_size =
      fmt::format("{:.1f} million transactions, {:.0f} MB",
                  static_cast<double>(timed.transactions) / 1e6, megabytes(timed.block_bytes));
  bench.add(floor_row(chain_size + ", as plain blocks",
                      time_with_plain_requests(bench, node.port(), chain_network), 1.5));
  bench.add(mweb_row(timed, disk));
  bench.add(timed.memory_row("Peak RSS"));
  bench.add(timed.file_row("File size, with its WAL"));
  bench.add(disk_row(disk));
  const auto settled =
      time_with_plain_requests(bench, node.port(), chain_network, {"--until-settled"});
  bench.add(floor_row("Plain blocks with `--until-settled`", settled, 3));
  bench.add(settled.memory_row("Its peak RSS"));
  bench.add(settled.file_row("Its file", timed_sync::settled_file_ratio_max));

  const auto threads = std::min(4 * std::thread::hardware_concurrency(), 64U);
  const timed_sync crowded{
      bench, node.port(), chain_network, repeats, {"--threads", std::to_string(threads)}};
  bench.add({fmt::format("The same sync with {} decoding threads", threads),
             fmt::format("{:.2f} s; {:.1f} s of CPU; {:.0f} MB", crowded.seconds,
                         crowded.cpu_seconds, megabytes(crowded.peak_rss_bytes)),
             "", true, crowded.figures()});
  if (bench.settings().baseline) {
    bench.add(
        rival_sync{bench, node.port(), chain_network, storage::make_plain_store, timed, repeats}
            .as_row("The plain baseline", 8));
  }
  node.stop();
}

const group litecoind_group{"litecoind", 10, measure_against_litecoind};

}  // namespace
}  // namespace dovetail::bench

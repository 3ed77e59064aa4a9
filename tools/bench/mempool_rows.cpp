// A mempool that takes in 5,000 transactions a second for a minute.

#include <fmt/format.h>

#include "tools/bench/live_run.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr int arrivals_per_second = 5000;
constexpr int arrival_seconds = 60;
constexpr int arrivals = arrivals_per_second * arrival_seconds;
/// A block every five seconds takes all but the last two seconds' worth.
constexpr int arrivals_per_block = 5 * arrivals_per_second;
constexpr int arrivals_left_waiting = 2 * arrivals_per_second;

/// The transactions, and the blocks that will hold them, made before the clock starts.
struct mempool_traffic {
  simnode::miner chain{"bch-regtest"};
  simnode::block_id first_tip = chain.extend(simnode::genesis_id, 40, {.transactions = 2500});
  std::vector<simnode::raw_transaction> payments = chain.loose_payments(first_tip, arrivals);

  mempool_traffic() {
    for (auto from = payments.begin(); from != payments.end(); from += arrivals_per_block) {
      chain.extend_with(chain.tree()->newest(), {from, from + arrivals_per_block});
    }
  }

  void deliver(simnode::node& core, int from, int to) const {
    core.add_transactions({payments.begin() + from, payments.begin() + to});
    const auto tip = first_tip + std::max(0, to - arrivals_left_waiting) / arrivals_per_block;
    if (tip != core.tip()) core.set_tip(tip);
  }

  bool readable(rig::plain_tables& tables, int number) const {
    const auto& block = chain[first_tip + 1 + number / arrivals_per_block];
    return tables.in_a_mempool(payments[number].txid) || tables.has_block(block.height, block.hash);
  }
};

void measure_mempool(context& bench) {
  const mempool_traffic traffic;
  simnode::server only{simnode::network_named("bch-regtest"), traffic.chain.tree(),
                       traffic.first_tip};
  live_run run{bench.fresh_database(), {only.node_argument("only")}};
  const auto began = run.await_saved(1, traffic.first_tip + 1);
  const auto elapsed = [&] { return run.clock.seconds() - began; };

  // Delays count from when a transaction was due, so a slow node cannot hide any.
  std::vector<double> delays;
  int delivered = 0;
  std::int64_t rss_halfway = 0;
  run.await([&] {
    const auto due = std::min(arrivals, static_cast<int>(elapsed() * arrivals_per_second));
    only.with(
        [&](simnode::node& core) { traffic.deliver(core, std::exchange(delivered, due), due); });
    for (auto seen = static_cast<int>(delays.size());
         seen < delivered && traffic.readable(run.tables, seen); ++seen) {
      delays.push_back(elapsed() - static_cast<double>(seen) / arrivals_per_second);
    }
    if (delivered <= arrivals / 2) rss_halfway = run.process.peak_rss_bytes();
    return delays.size() == arrivals;
  });

  const auto worst = quantile(delays, 1);
  bench.add({"5,000 transactions a second for a minute: arrival to readable",
             fmt::format("{:.0f} ms at the median, {:.0f} ms at worst", median(delays) * 1e3,
                         worst * 1e3),
             "each within 1 s",
             worst <= 1,
             {{"median_seconds", median(delays)}, {"worst_seconds", worst}}});
  const auto rss = run.process.peak_rss_bytes();
  bench.add({"Peak RSS meanwhile",
             fmt::format("{:.0f} MB halfway, {:.0f} MB at the end", megabytes(rss_halfway),
                         megabytes(rss)),
             "level: at most 1.2 times",
             megabytes(rss) <= 1.2 * megabytes(rss_halfway),
             {{"halfway_bytes", rss_halfway}, {"end_bytes", rss}}});
}

const group mempool_group{"mempool", 50, measure_mempool};

}  // namespace
}  // namespace dovetail::bench

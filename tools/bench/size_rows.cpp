// How a sync from the simulated node fares as chains and blocks grow and shrink.

#include <fmt/format.h>

#include "storage/core/disk_space.hpp"
#include "tools/bench/live_run.hpp"
#include "tools/bench/rival_sync.hpp"
#include "tools/bench/temporary_watch.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

timed_sync time_mainnet_shape(context& bench, std::int64_t transactions, int repeats) {
  auto timed = time_simulated(bench, chain_recipe::mainnet_shape(transactions), repeats);
  bench.add_rate({"Dovetail", static_cast<double>(timed.transactions), timed.rate()});
  bench.add({fmt::format("{:g} million transactions", static_cast<double>(transactions) / 1e6),
             fmt::format("{:.1f} s, {:.0f} thousand a second; the floor takes {:.1f} s",
                         timed.seconds, timed.rate() / 1e3, timed.floor_seconds),
             "", true, timed.figures()});
  return timed;
}

void compare_with_fts(context& bench, std::int64_t transactions, const timed_sync& dovetail) {
  const auto node = serve(bench.chain(chain_recipe::mainnet_shape(transactions)));
  const rival_sync fts{
      bench, node.port(), simnode::network_named("bch-regtest"), storage::make_fts_store, dovetail,
      1};
  const auto stored = static_cast<double>(dovetail.transactions);
  bench.add_rate({"FTS5", stored, stored / fts.seconds});
  bench.add(fts.as_row(
      fmt::format("{:g} million with the keys in FTS5", static_cast<double>(transactions) / 1e6),
      2));
}

/// Public figures, whose sources docs/performance.md gives.
struct mainnet {
  const char* name;
  double transactions;
  double block_gigabytes;
};
constexpr std::array mainnets{mainnet{"BCH", 416e6, 207}, mainnet{"BTC", 1400e6, 750},
                              mainnet{"LTC", 283e6, 180}};

/// Returns the seconds.
double measure_settling(context& bench, std::int64_t transactions, const timed_sync& synced) {
  const auto node = serve(bench.chain(chain_recipe::mainnet_shape(transactions)));
  const temporary_watch watch{storage::ledger_folder(bench.fresh_database())};
  const timed_sync settled{bench,
                           node.port(),
                           simnode::network_named("bch-regtest"),
                           bench.settings().repeats,
                           {"--until-settled"}};
  const double ratio = settled.seconds / synced.seconds;
  bench.add(
      {fmt::format("{:g} million with `--until-settled`", static_cast<double>(transactions) / 1e6),
       fmt::format("{:.1f} s, {:.2f} times the sync alone", settled.seconds, ratio),
       "at most 2 times", ratio <= 2, settled.figures()});
  bench.add(watch.as_row("Its temporary files", settled.block_bytes));
  bench.add(settled.memory_row("Its peak RSS"));
  bench.add(settled.file_row("Its file", timed_sync::settled_file_ratio_max));
  bench.add(verify_row(settled.database, settled.block_bytes));
  return settled.seconds;
}

/// Assumes that every tenfold growth adds as much time per transaction as the measured one did,
/// and that larger transactions take longer in proportion.
row mainnet_estimate(const mainnet& chain, const timed_sync& small, const timed_sync& large,
                     double settled_seconds) {
  const auto count = static_cast<double>(large.transactions);
  const auto decades = std::log10(count / static_cast<double>(small.transactions));
  const auto added_per_decade = std::max(0.0, 1 / large.rate() - 1 / small.rate()) / decades;
  const double slowing =
      1 + large.rate() * added_per_decade * std::log10(chain.transactions / count);
  const double scale = chain.block_gigabytes * 1e3 / megabytes(large.block_bytes);
  const double sync_seconds = large.seconds * scale * slowing;
  const double settle_seconds = (settled_seconds - large.seconds) * scale * slowing;
  const storage::disk_estimate disk{std::llround(chain.block_gigabytes * 1e9)};
  const double file = megabytes(disk.file_bytes) / 1e3;
  const double temporary = megabytes(disk.temporary_bytes) / 1e3;
  return {fmt::format("Estimate, not measured: {} mainnet, {:.0f} GB of blocks", chain.name,
                      chain.block_gigabytes),
          fmt::format("{:.0f} minutes to sync and {:.0f} to settle if node and disk keep up; "
                      "{:.0f} GB, and {:.0f} GB more meanwhile",
                      sync_seconds / 60, settle_seconds / 60, file, temporary),
          "",
          true,
          {{"seconds", sync_seconds},
           {"settle_seconds", settle_seconds},
           {"file_gigabytes", file},
           {"temporary_gigabytes", temporary}}};
}

void measure_scale(context& bench) {
  const auto& settings = bench.settings();
  const auto small = time_mainnet_shape(bench, settings.small, settings.repeats);
  if (settings.small * 3 < settings.large) time_mainnet_shape(bench, settings.small * 3, 1);
  const auto large = time_mainnet_shape(bench, settings.large, settings.repeats);

  const auto rate_share = large.rate() / small.rate();
  bench.add({"Rate of the largest against the smallest",
             fmt::format("{:.0f}%", rate_share * 100),
             "at least 80%",
             rate_share >= 0.8,
             {{"ratio", rate_share}}});
  const auto growth = megabytes(large.peak_rss_bytes) / megabytes(small.peak_rss_bytes);
  bench.add({"Peak RSS of the largest against the smallest",
             fmt::format("{:.2f} times", growth),
             "at most 1.2 times",
             growth <= 1.2,
             {{"ratio", growth}}});
  bench.add(large.memory_row("Peak RSS of the largest"));
  bench.add(large.file_row("File size of the largest"));
  measure_settling(bench, settings.small, small);
  const double settled = measure_settling(bench, settings.large, large);
  for (const mainnet& chain : mainnets) {
    if (settings.large > settings.small) bench.add(mainnet_estimate(chain, small, large, settled));
  }
  if (settings.baseline) {
    compare_with_fts(bench, settings.small, small);
    compare_with_fts(bench, settings.large, large);
  }
}

void measure_near_empty_blocks(context& bench) {
  const auto timed =
      time_simulated(bench, chain_recipe::near_empty(800'000), bench.settings().repeats);
  const auto rate = static_cast<double>(timed.blocks) / timed.seconds;
  bench.add({"800,000 near-empty blocks",
             fmt::format("{:.1f} s, {:.0f} blocks a second, {:.1f} times the floor", timed.seconds,
                         rate, timed.times_floor()),
             "50,000 a second, or at most 3 times", rate >= 50'000 || timed.times_floor() <= 3,
             timed.figures()});
  bench.add(timed.memory_row("Their peak RSS"));
}

void measure_huge_blocks(context& bench) {
  const chain_recipe recipe{"huge", 4, {.bytes = 256'000'000}, simnode::features::bitcoin_cash()};
  const auto timed = time_simulated(bench, recipe, bench.settings().repeats);
  bench.add({"Four blocks of 256 MB",
             fmt::format("{:.1f} s, {:.0f} thousand transactions a second", timed.seconds,
                         timed.rate() / 1e3),
             "", true, timed.figures()});
  bench.add(timed.memory_row("Their peak RSS", recipe.each.bytes));
}

/// The ledger is built first for a small chain, so that it catches up rather than starts.
void measure_wide_transactions(context& bench) {
  constexpr int outputs_each = 2900;
  simnode::random_source random{7};
  chain_recipe recipe{.name = "wide", .blocks = 340, .empty_blocks = 340};
  recipe.extras = [&](block_height height) {
    std::vector<simnode::raw_transaction> made;
    while (height > 46 && made.size() < 10) {
      transaction wide{.inputs = {{{sha256(simnode::address_script(random.next())), 0}}}};
      for (int output = 0; output < outputs_each; ++output)
        wide.outputs.push_back({1000, simnode::address_script(random.below(1'000'000))});
      made.emplace_back(wide);
    }
    return made;
  };
  const auto tree = bench.chain(recipe);
  const auto database = bench.fresh_database();
  rig::outcome last;
  for (const simnode::block_id tip : {46, tree->newest()}) {
    const simnode::server node{simnode::network_named("bch-regtest"), tree, tip};
    last = rig::sync(database, {node.node_argument(context::node_name)}, {"--until-settled"},
                     std::chrono::hours{1});
  }
  bench.add({"Catching up on 290 MB in 2,940 wide transactions, with the ledger",
             fmt::format("{:.1f} s, {:.0f} MB", last.wall_seconds, megabytes(last.peak_rss_bytes)),
             "at most 460 MB",
             megabytes(last.peak_rss_bytes) <= 460,
             {{"seconds", last.wall_seconds}, {"peak_rss_bytes", last.peak_rss_bytes}}});
}

void measure_tip_delay(context& bench) {
  constexpr int samples = 21;
  const auto recipe = chain_recipe::mainnet_shape(bench.settings().small);
  const auto tree = bench.chain(recipe);
  const auto stored_tip = tree->newest();
  simnode::miner chain{tree, 2, recipe.features};
  chain.extend(stored_tip, samples + 1, {.bytes = 1'000'000});
  simnode::server node{simnode::network_named("bch-regtest"), tree, stored_tip + 1};

  live_run run{copy_of_synced(bench, recipe), {node.node_argument(context::node_name)}};
  run.await_block(chain[stored_tip + 1]);
  std::vector<double> delays;
  for (auto tip = stored_tip + 2; tip <= tree->newest(); ++tip) {
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
    node.with([&](simnode::node& core) { core.set_tip(tip); });
    const auto readable = run.await_block(chain[tip]);
    const auto sent = node.with([](simnode::node& core) { return core.log.served.back().at; });
    delays.push_back((readable - run.clock.seconds_until(sent)) * 1e3);
  }
  bench.add({"A 1 MB block at the tip, from its last byte to readable",
             fmt::format("{:.0f} ms at the median, {:.0f} ms at worst", median(delays),
                         quantile(delays, 1)),
             "under 50 ms at the median",
             median(delays) < 50,
             {{"milliseconds", delays}}});
}

void measure_block_sizes(context& bench) {
  bench.attempt("Near-empty blocks", [&] { measure_near_empty_blocks(bench); });
  bench.attempt("Huge blocks", [&] { measure_huge_blocks(bench); });
  bench.attempt("A block at the tip", [&] { measure_tip_delay(bench); });
}

const group wide_group{"wide", 35, measure_wide_transactions};
const group scale_group{"scale", 20, measure_scale};
const group blocks_group{"blocks", 30, measure_block_sizes};

}  // namespace
}  // namespace dovetail::bench

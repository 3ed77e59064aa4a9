// What is fetched first, and what slow, hung, pruned and silent nodes cost.

#include <fmt/format.h>

#include "tools/bench/live_run.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

using namespace std::chrono_literals;
using simnode::genesis_id;
using simnode::node;

/// 230 MB, which most scenarios fetch over a link of 100 MB a second.
const chain_recipe six_thousand{"plain", 6000, {.transactions = 99}};
const simnode::behaviour gigabit{.bytes_per_second = 100'000'000};

/// Seconds until the first of `nodes`, which holds the 6,000 blocks, is saved in full.
double time_to_save(context& bench, const rig::arguments& nodes, std::string_view settings = {}) {
  return live_run{bench.fresh_database(), nodes, settings}.await_saved(1, six_thousand.blocks + 1);
}

finding slowdown(double seconds, double alone, double factor, double extra) {
  return {fmt::format("{:.1f} s against {:.1f} s alone", seconds, alone),
          fmt::format("at most {} times, plus {} s", factor, extra),
          seconds <= alone * factor + extra,
          {{"seconds", seconds}, {"seconds_alone", alone}}};
}

std::int64_t requests_to(simnode::server& asked) {
  return asked.with([](const node& core) { return std::ssize(core.log.requested); });
}

finding newest_first(context& bench) {
  auto only = serve(bench.chain(six_thousand), gigabit);
  live_run run{bench.fresh_database(), {only.node_argument("only")}};
  const auto recent_saved = [&] {
    return run.tables.integer("SELECT count(*) FROM block WHERE height > 6000 - 288") == 288;
  };
  run.await(recent_saved, 2ms);
  const auto requested = requests_to(only);
  const auto place = run.tables.integer(
      "SELECT count(*) FROM block"
      " WHERE first_transaction <= (SELECT first_transaction FROM block WHERE height = 6000)");
  return {fmt::format("the tip is block number {} to be saved; the last 288 are by request {}",
                      place, requested),
          "among the first 10; before request 1,200",
          place <= 10 && requested < 1200,
          {{"tip_place", place}, {"requests", requested}}};
}

finding restart_behind(context& bench) {
  const auto recipe = chain_recipe::near_empty(1'000'000);
  const auto database = copy_of_synced(bench, recipe);
  simnode::miner chain{bench.chain(recipe), 2};
  const auto tip = chain.extend(chain.tree()->newest(), 50);
  auto only = serve(chain.tree());

  live_run run{database, {only.node_argument(context::node_name)}};
  run.await_block(chain[tip - 49]);
  const auto requested = only.with([](const node& core) { return core.log.requested; });
  const auto first_missing = std::ranges::find(requested, tip - 49, &simnode::block_event::block);
  const auto seconds = run.clock.seconds_until(requested.at(first_missing - requested.begin()).at);
  const bool only_missing =
      std::ranges::min(requested, {}, &simnode::block_event::block).block == tip - 49;
  return {fmt::format("the first missing block is requested after {:.2f} s", seconds),
          "within 2 s",
          seconds <= 2 && only_missing,
          {{"seconds", seconds}}};
}

finding shared_headers(context& bench) {
  const auto tree = bench.chain(chain_recipe::near_empty(1'000'000));
  const std::array servers{serve(tree), serve(tree), serve(tree), serve(tree)};
  rig::arguments nodes;
  for (const auto& each : servers)
    nodes.push_back(each.node_argument(fmt::format("n{}", nodes.size())));
  const auto database = bench.fresh_database();
  const auto peak =
      rig::sync(database, nodes, rig::with_settings(database, "[scan]\nstart_height = 1000000"))
          .peak_rss_bytes;
  return {fmt::format("{:.0f} MB for the whole process", megabytes(peak)),
          "under 200 MB",
          megabytes(peak) < 200,
          {{"peak_rss_bytes", peak}}};
}

finding one_node_hangs(context& bench) {
  const auto tree = bench.chain(six_thousand);
  const auto good = serve(tree, gigabit);
  auto hanging = gigabit;
  hanging.hang_after_blocks = 100;
  const auto hung = serve(tree, hanging);
  const auto alone = time_to_save(bench, {good.node_argument("good")});
  return slowdown(time_to_save(bench, {good.node_argument("good"), hung.node_argument("hung")}),
                  alone, 1.2, 3);
}

finding slow_neighbour(context& bench) {
  const auto fast = serve(bench.chain(six_thousand), gigabit);
  simnode::miner other{"ltc-regtest"};
  const simnode::server slow{simnode::network_named("ltc-regtest"),
                             other.tree(),
                             other.extend(genesis_id, 1000),
                             {.block_interval = 1s}};
  const auto alone = time_to_save(bench, {fast.node_argument("fast")});
  return slowdown(time_to_save(bench, {fast.node_argument("fast"), slow.node_argument("slow")}),
                  alone, 1.3, 1);
}

finding hung_from_the_start(context& bench) {
  constexpr std::string_view settings = "[buffer]\ntarget_mb = 64";
  const auto good = serve(bench.chain(six_thousand), gigabit);
  simnode::miner rival{"bch-regtest", 2};
  rival.extend(genesis_id, 1000);
  const auto hung = serve(rival.tree(), {.hang_after_blocks = 0});
  const auto alone = time_to_save(bench, {good.node_argument("good")}, settings);
  return slowdown(
      time_to_save(bench, {good.node_argument("good"), hung.node_argument("hung")}, settings),
      alone, 1.2, 0.5);
}

finding pruned_then_archive(context& bench) {
  simnode::miner chain{"bch-regtest"};
  chain.extend(genesis_id, 2000, {.transactions = 10});
  auto pruned = serve(chain.tree(), {.pruned = true});
  auto archive = serve(chain.tree());
  const auto database = bench.fresh_database();

  const auto alone =
      rig::run(rig::run_command(database, {pruned.node_argument("pruned")}, {"--until-synced"}));
  rig::sync(database, {pruned.node_argument("pruned"), archive.node_argument("archive")});

  // Rule D5: it is asked for older blocks until it hangs up, and that request is the one repeated.
  const auto log = pruned.with([](const node& core) { return core.log; });
  const auto depth = std::ssize(log.served);
  const bool names_gap = alone.err.find(fmt::format("0-{} ", 2000 - depth)) != std::string::npos;
  const auto repeats = requests_to(pruned) + requests_to(archive) - 2001;
  return {fmt::format("serves its last {}; exits {} and {} the gap; {} requested twice", depth,
                      alone.status, names_gap ? "names" : "does not name", repeats),
          "at least 288; exits 1, names it; at most 1",
          depth >= 288 && alone.status == 1 && names_gap && repeats <= 1,
          {{"depth", depth}, {"status", alone.status}, {"repeated_requests", repeats}}};
}

finding withheld_block(context& bench) {
  simnode::miner chain{"bch-regtest"};
  chain.extend(genesis_id, 2000, {.transactions = 10});
  auto only = serve(chain.tree(), {.withheld = {700}});
  live_run run{bench.fresh_database(), {only.node_argument("only")}};
  const auto rest_saved = run.await_saved(1, 2000);
  only.with([](node& core) { core.acts.withheld.clear(); });
  const auto hole_seconds = run.await_saved(1, 2001) - rest_saved;
  return {fmt::format("the rest is saved in {:.1f} s, the hole {:.1f} s later", rest_saved,
                      hole_seconds),
          "within 2 s; within 30 s",
          rest_saved <= 2 && hole_seconds <= 30,
          {{"rest_seconds", rest_saved}, {"hole_seconds", hole_seconds}}};
}

finding pushed_block(context& bench) {
  simnode::miner chain{"bch-regtest"};
  const auto pushed = chain.extend(genesis_id, 101, {.transactions = 10});
  // The node would not serve it on request, so only the pushed copy can be saved.
  simnode::server only{
      simnode::network_named("bch-regtest"), chain.tree(), pushed - 1, {.withheld = {101}}};
  live_run run{bench.fresh_database(), {only.node_argument("only")}};
  const auto before = run.await_saved(1, 101);
  only.with([&](node& core) { core.push_block(pushed); });
  const auto seconds = run.await_block(chain[pushed]) - before;
  return {
      fmt::format("saved after {:.0f} ms", seconds * 1e3), "saved", true, {{"seconds", seconds}}};
}

finding idle(context& bench) {
  constexpr std::chrono::duration<double> watched = 10s;
  const auto only = serve(bench.chain(six_thousand));
  live_run run{bench.fresh_database(), {only.node_argument("only")}};
  run.await_saved(1, six_thousand.blocks + 1);
  // A few seconds after the last block the index is merged once more: work, rather than idling.
  std::this_thread::sleep_for(5s);
  for (int second = 0; second < 20; ++second) {
    const auto used = run.process.cpu_seconds();
    std::this_thread::sleep_for(1s);
    if (run.process.cpu_seconds() - used < 0.05) break;
  }
  const auto before = run.process.cpu_seconds();
  std::this_thread::sleep_for(watched);
  const auto percent = (run.process.cpu_seconds() - before) / watched.count() * 100;
  const auto buffer = run.buffer();
  const std::int64_t held = buffer.at("held_bytes");
  const std::int64_t reserved = buffer.at("reserved_bytes");
  return {fmt::format("{:.2f}% CPU; {} bytes held, {} reserved", percent, held, reserved),
          "under 1%; none",
          percent < 1 && held == 0 && reserved == 0,
          {{"cpu_percent", percent}, {"buffer", buffer}}};
}

void measure_scheduling(context& bench) {
  bench.measure("An empty database and 6,000 blocks", newest_first);
  bench.measure("A restart on 1,000,000 stored blocks, 50 behind", restart_behind);
  bench.measure("Headers of 1,000,000 blocks from four nodes", shared_headers);
  bench.measure("One of two nodes hangs on its requests", one_node_hangs);
  bench.measure("A node on another network serves one block a second", slow_neighbour);
  bench.measure("A hung node that has never sent a block; 64 MB target", hung_from_the_start);
  bench.measure("An undeclared pruned node alone, then with an archive node", pruned_then_archive);
  bench.measure("One block is withheld, and later served", withheld_block);
  bench.measure("A block is pushed unrequested", pushed_block);
  bench.measure("Synced and idle", idle);
}

const group scheduling_group{"scheduling", 40, measure_scheduling};

}  // namespace
}  // namespace dovetail::bench

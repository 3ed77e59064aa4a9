// A small block buffer under pressure.

#include <fmt/format.h>

#include "tools/bench/live_run.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr std::string_view small_buffer = "[buffer]\ntarget_mb = 64";
constexpr double small_buffer_megabytes = 64;

/// A Litecoin node with 20,000 tiny blocks.
simnode::server tiny_block_node(simnode::behaviour acts) {
  simnode::miner chain{"ltc-regtest"};
  const auto tip = chain.extend(simnode::genesis_id, 20'000);
  return {simnode::network_named("ltc-regtest"), chain.tree(), tip, std::move(acts)};
}

finding announced_in_mid_sync(context& bench) {
  const auto recipe = chain_recipe::mainnet_shape(bench.settings().small);
  simnode::miner chain{bench.chain(recipe), 2};
  auto only = serve(chain.tree());
  live_run run{bench.fresh_database(), {only.node_argument("only")}, small_buffer};
  run.await_saved(1, recipe.blocks / 4);
  const auto buffer = run.buffer();
  const auto in_use = megabytes(buffer.at("held_bytes")) + megabytes(buffer.at("reserved_bytes"));

  const auto announced_at = run.clock.seconds();
  const auto tip = only.with([&](simnode::node& core) {
    core.set_tip(chain.extend(core.tip(), 1));
    return core.tip();
  });
  const auto seconds = run.await_block(chain[tip]) - announced_at;
  const auto left = recipe.blocks + 2 - run.saved(1);
  return {fmt::format("saved after {:.2f} s, with {:.0f} MB in use and {} blocks still to come",
                      seconds, in_use, left),
          "within 1 s",
          seconds <= 1 && left > 0,
          {{"seconds", seconds}, {"blocks_left", left}, {"buffer", buffer}}};
}

finding jump_in_size(context& bench) {
  const chain_recipe recipe{"jump", 1050, {.bytes = 16'000'000}, {}, 1000};
  const auto jumping = serve(bench.chain(recipe));
  const auto tiny = tiny_block_node({});
  live_run run{bench.fresh_database(),
               {jumping.node_argument("jumping"), tiny.node_argument("tiny")},
               small_buffer};
  run.await_saved(1, recipe.blocks + 1);
  run.await_saved(2, 20'001);
  const auto buffer = run.buffer();
  const auto share = megabytes(buffer.at("peak_bytes")) / small_buffer_megabytes;
  const auto rss = run.process.peak_rss_bytes();
  const auto allowed = 1.1 * small_buffer_megabytes + 200;
  return {fmt::format("the buffer peaks at {:.0f}%, RSS at {:.0f} MB", share * 100, megabytes(rss)),
          fmt::format("at most 110%; under {:.0f} MB", allowed),
          share <= 1.1 && megabytes(rss) < allowed,
          {{"peak_rss_bytes", rss}, {"buffer", buffer}}};
}

finding block_above_target(context& bench) {
  const chain_recipe recipe{"one-huge", 21, {.bytes = 256'000'000}, {}, 20};
  const auto huge = serve(bench.chain(recipe));
  const auto flowing = tiny_block_node({.block_interval = std::chrono::milliseconds{5}});
  live_run run{bench.fresh_database(),
               {huge.node_argument("huge"), flowing.node_argument("flowing")},
               small_buffer};

  std::int64_t flowed = 0;
  double flowed_at = 0;
  double longest_pause = 0;
  const auto watch_flow = [&] {
    const auto now_saved = run.saved(2);
    if (now_saved == flowed) return;
    flowed = now_saved;
    const auto now = run.clock.seconds();
    longest_pause = std::max(longest_pause, now - std::exchange(flowed_at, now));
  };
  const auto seconds = run.await([&] {
    watch_flow();
    return run.saved(1) > recipe.blocks;
  });
  run.await([&, until = flowed + 100] {
    watch_flow();
    return flowed >= until;
  });
  return {fmt::format("saved after {:.1f} s; the other chain pauses for {:.1f} s and goes on",
                      seconds, longest_pause),
          "saved; goes on",
          true,
          {{"seconds", seconds}, {"longest_pause_seconds", longest_pause}}};
}

void measure_buffer(context& bench) {
  bench.measure("A block is announced in mid-sync; 64 MB target", announced_in_mid_sync);
  bench.measure("Tiny blocks, then fifty of 16 MB, beside a tiny-block chain; 64 MB target",
                jump_in_size);
  bench.measure("One 256 MB block while another chain flows; 64 MB target", block_above_target);
}

const group buffer_group{"buffer", 45, measure_buffer};

}  // namespace
}  // namespace dovetail::bench

#include "tools/bench/bench.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

namespace fs = std::filesystem;

/// Holds one block at a time, so that a chain may be larger than memory.
void write_chain(const chain_recipe& recipe, const fs::path& path) {
  std::ofstream file;
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.open(path, std::ios::binary);
  simnode::economy economy{1, recipe.features};
  auto block = simnode::regtest_genesis("bch-regtest");
  simnode::write_block_record(file, block);
  for (block_height height = 1; height <= recipe.blocks; ++height) {
    const auto amount = height > recipe.empty_blocks ? recipe.each : simnode::fill{};
    auto transactions = economy.next_block(height, amount);
    if (recipe.extras) std::ranges::move(recipe.extras(height), std::back_inserter(transactions));
    block = simnode::make_block(block_hash(block), simnode::timestamp_at(height), transactions);
    simnode::write_block_record(file, block);
  }
  file.close();
}

}  // namespace

chain_recipe chain_recipe::mainnet_shape(std::int64_t transactions) {
  constexpr std::int64_t per_block = 2500;
  return {"mainnet-shape",
          static_cast<int>(transactions / per_block),
          {.transactions = per_block - 1},
          simnode::features::bitcoin_cash()};
}

context::context(options chosen, report& results)
    : options_{std::move(chosen)},
      report_{results},
      scratch_{options_.cache / fmt::format("run-{}", ::getpid())} {
  fs::create_directories(scratch_);
}

context::~context() {
  std::error_code ignored;
  fs::remove_all(scratch_, ignored);
}

void context::add(row line) {
  fmt::print(stderr, "{:4}  {}: {}\n", verdict(line), line.name, line.measured);
  report_.sections.back().rows.push_back(std::move(line));
}

void context::attempt(const std::string& name, const std::function<void()>& measure) {
  try {
    measure();
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    add({name, "failed", "runs to its end", false, {{"error", error.what()}}});
  }
}

void context::measure(const std::string& name, finding (*scenario)(context&)) {
  attempt(name, [&] {
    const auto found = scenario(*this);
    add({name, found.measured, found.target, found.met, found.figures});
  });
}

std::shared_ptr<simnode::block_tree> context::chain(const chain_recipe& recipe) {
  const auto file = cached(recipe, ".blk");
  if (!fs::exists(file)) {
    fmt::print(stderr, "      generating {}\n", file.string());
    write_chain(recipe, scratch_ / file.filename());
    fs::rename(scratch_ / file.filename(), file);
  }
  return simnode::block_tree::load(file);
}

fs::path context::synced_database(const chain_recipe& recipe, const rig::arguments& flags) {
  auto kept = cached(recipe, ".db");
  if (!fs::exists(kept)) {
    const auto node = serve(chain(recipe));
    const auto database = scratch_ / kept.filename();
    fmt::print(stderr, "      syncing {}\n", kept.string());
    rig::sync(database, {node.node_argument(node_name)}, flags, std::chrono::hours{1});
    keep_database(recipe, database);
  }
  return kept;
}

void context::keep_database(const chain_recipe& recipe, const fs::path& database) {
  const auto kept = cached(recipe, ".db").string();
  for (const auto* suffix : {"-shm", "-wal", ""}) {
    fs::remove(kept + suffix);
    const auto part = database.string() + suffix;
    if (fs::exists(part)) fs::rename(part, kept + suffix);
  }
}

fs::path context::fresh_database() {
  const auto directory = scratch_ / "store";
  fs::remove_all(directory);
  fs::create_directory(directory);
  return directory / "dovetail.db";
}

fs::path context::cached(const chain_recipe& recipe, std::string_view extension) const {
  return options_.cache / fmt::format("{}-{}-{}-{}{}", recipe.name, recipe.blocks,
                                      recipe.each.transactions, recipe.each.bytes, extension);
}

group::group(std::string name, int position, void (*measure)(context&), running when)
    : name{std::move(name)}, position{position}, measure{measure}, when{when} {
  all().insert(std::ranges::upper_bound(all(), position, {}, &group::position), this);
}

std::vector<const group*>& group::all() {
  static std::vector<const group*> groups;
  return groups;
}

simnode::server serve(const std::shared_ptr<simnode::block_tree>& tree, simnode::behaviour acts) {
  return {simnode::network_named("bch-regtest"), tree, tree->newest(), std::move(acts)};
}

double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  return values.at(std::min(rank, values.size() - 1));
}

}  // namespace dovetail::bench

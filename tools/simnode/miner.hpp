#pragma once

#include <chrono>

#include "tools/simnode/block_tree.hpp"
#include "tools/simnode/economy.hpp"

namespace dovetail::simnode {

/// Dates blocks `spacing` apart, so that the one at `height` has the Unix time `time`.
struct block_clock {
  block_height height = 0;
  std::int64_t time = 1'600'000'000;
  std::chrono::seconds spacing{600};

  std::uint32_t timestamp_at(block_height other) const;
};

/// By the default clock.
std::uint32_t timestamp_at(block_height height);

/// Grows a block tree on any of its branches. The same seed and calls give the same bytes.
///
///     miner chain{"bch-regtest"};
///     auto tip = chain.extend(genesis_id, 100, {.transactions = 20});
///     auto rival = chain.extend(chain.tree()->ancestor(tip, 90), 12, {.bytes = 50'000});
///     const tree_block& block = chain[rival];
class miner {
public:
  /// Starts from the real genesis block of a "bch-", "btc-" or "ltc-regtest" network.
  explicit miner(std::string_view regtest, std::uint64_t seed = 1, features wanted = {});
  /// Continues any tree, such as one that starts from `make_genesis` or holds real blocks.
  explicit miner(std::shared_ptr<block_tree> tree, std::uint64_t seed = 1, features wanted = {});

  /// Dates the blocks that are added from here on.
  void set_clock(const block_clock& clock) { clock_ = clock; }

  /// Adds `count` generated blocks on top of `parent` and returns the last. Generating payments on
  /// another block than the last one generated reads that whole branch first.
  block_id extend(block_id parent, int count, fill amount = {});
  /// Adds a block of a fresh coinbase and then `transactions`, in the order given.
  block_id extend_with(block_id parent, std::vector<raw_transaction> transactions);
  /// Adds a block of exactly `transactions`: the first should be a coinbase.
  block_id extend_exactly(block_id parent, std::span<const raw_transaction> transactions);

  /// Payments that are valid after `tip`, parents first, for a mempool.
  std::vector<raw_transaction> loose_payments(block_id tip, int count);
  /// Another transaction that spends the same coins as `original`.
  raw_transaction replacement(const raw_transaction& original);

  /// The token categories created up to `tip`. The first has the long authchain.
  std::vector<hash256> categories(block_id tip);

  const std::shared_ptr<block_tree>& tree() const { return tree_; }
  const tree_block& operator[](block_id id) const { return (*tree_)[id]; }

private:
  void follow(block_id tip);

  std::shared_ptr<block_tree> tree_;
  random_source random_;
  economy economy_;
  block_clock clock_;
  block_id economy_tip_ = genesis_id;
};

}  // namespace dovetail::simnode

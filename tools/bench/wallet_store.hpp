#pragma once

#include "tools/bench/bench.hpp"

namespace dovetail::bench {

/// A P2WPKH wallet whose first `receiving` and `change` scripts are each paid once. Each payment to
/// it has one input and two outputs. Each of its own spends takes one of its coins, pays a stranger
/// and gives change.
struct planted_wallet {
  /// Its key is this child of a published test key.
  std::uint32_t account = 0;
  std::int64_t receiving = 0;
  std::int64_t change = 0;

  std::int64_t used_scripts() const { return receiving + change; }
  std::int64_t transactions() const { return receiving + change; }
  std::int64_t balance_satoshis() const;
  /// With no checksum. `chain` is "0", "1" or "<0;1>".
  std::string descriptor(std::string_view chain = "<0;1>") const;
};

inline constexpr planted_wallet shop_wallet{0, 1'200, 800};
/// 100,000 used scripts among 10 million transactions, and fewer in a smaller chain.
planted_wallet exchange_wallet(const options& settings);

/// A "btc-regtest" chain of `settings.large` transactions with both wallets spread over it, and its
/// settled store. Both are made on first use and kept in the cache.
struct wallet_store {
  explicit wallet_store(context& bench);

  /// For `dovetail run`, which may follow it on `database` itself so long as it mines nothing.
  std::string node_argument() const { return node.node_argument(context::node_name); }

  std::shared_ptr<simnode::block_tree> tree;
  simnode::server node;
  std::filesystem::path database;
};

}  // namespace dovetail::bench

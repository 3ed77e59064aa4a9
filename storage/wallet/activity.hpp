#pragma once

// All that a wallet has received and spent in one node's view. Use it within one snapshot.

#include "messages/wallet/window.hpp"
#include "storage/read/coin.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::wallet {

/// An output that pays the wallet.
struct owned_output {
  outpoint point;
  query::position at;
  std::int64_t value = 0;
  /// Its script's number in the window.
  std::uint32_t script = 0;
  bool spendable = true;
  /// Empty if it holds no token.
  bytes token_prefix;
  std::optional<query::node_view::spender> spender;

  query::coin as_coin(const window& scripts) const;
};

/// A transaction that pays the wallet, spends from it, or both.
struct wallet_entry {
  hash256 txid;
  query::position at;
  query::amount_sum received;
  query::amount_sum sent;
  /// Of the whole wallet, after it.
  query::amount_sum balance;
  /// How many of its inputs are the wallet's.
  std::size_t own_inputs = 0;
};

/// Is called between small pieces of work with the outputs found so far, and throws to end it.
using checkpoint = std::function<void(std::size_t outputs)>;

/// What a search that was ended had found in blocks. The next goes on from there, unless the node's
/// chain has changed.
struct search_progress {
  block_ref tip{-1, {}};
  height_set saved;
  /// The scripts below this number have been looked up.
  std::size_t searched = 0;
  std::vector<owned_output> found;
};

/// Grows the window until it is complete, and returns the outputs of its scripts in chain order.
///
/// The scripts are looked up together, in the index's order, and so are the spends. Each
/// transaction is read in the order of the file.
std::vector<owned_output> find_outputs(query::node_view& view, window& scripts,
                                       search_progress& progress, const checkpoint& check);

/// Forgets the mempool, and the payments and spends above a height.
void cut_after(block_height height, std::vector<owned_output>& outputs);

/// Each transaction once, oldest first. Within a block, none comes before one that it spends from.
std::vector<wallet_entry> history_of(std::span<const owned_output> outputs);

}  // namespace dovetail::wallet

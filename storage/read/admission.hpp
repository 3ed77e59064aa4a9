#pragma once

// What the store can tell of a transaction that is offered to a node.

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

struct admission {
  /// Inputs past this many are taken to be sound.
  static constexpr std::size_t inputs_examined_max = 1'000;

  enum class place { nowhere, mempool, chain };

  /// An input that the node cannot have a coin for, by its stored chain and mempool.
  struct conflict {
    outpoint coin;
    /// Unset if the coin's transaction has no such output.
    std::optional<hash256> spender;
    /// The spender is in the mempool, where it may be replaced or have been evicted.
    bool is_unmined = false;
  };

  place held = place::nowhere;
  hash256 tip;
  /// The node is current, and every block from genesis to its tip is saved.
  bool is_whole = false;

  /// Whether the two below were looked for.
  bool examined = false;
  /// If there are several, one that no replacement in the mempool could cure comes first.
  std::optional<conflict> blocked;
  /// Those whose transaction the node is not known to hold.
  std::vector<outpoint> unknown_coins;
};

/// Needs a snapshot. The inputs are examined only if the transaction is not held.
admission admission_of(reader& source, node_id node, const hash256& txid,
                       std::span<const outpoint> inputs);

struct coin_value {
  outpoint coin;
  std::int64_t satoshis = 0;
};

/// The values of `coins`, in order, up to the first whose transaction is not stored. Any stored
/// copy will do, since a txid fixes the outputs. An output that its transaction lacks is worth
/// nothing. Needs a snapshot.
std::vector<coin_value> values_of(reader& source, std::span<const outpoint> coins);

}  // namespace dovetail::query

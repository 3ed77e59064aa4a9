#pragma once

// Rule M6: what has become of a transaction follows from the node's view now, however that came
// about.

#include "storage/read/node_view.hpp"

namespace dovetail::query {

enum class transaction_status {
  mined,
  mempool,
  /// The view has a rival: a transaction that spends the same output as this one, or as an
  /// ancestor that the view lacks.
  replaced,
  /// The node dropped it from its mempool, and no rival is known.
  evicted,
  absent,
};

/// The enumerator's name.
std::string_view to_string(transaction_status status);

struct fate {
  /// The most inputs of ancestors that are searched for a rival.
  static constexpr std::size_t ancestor_inputs_max = 10'000;

  transaction_status status = transaction_status::absent;
  /// The node's own copy, if it is mined or in the mempool.
  std::optional<transaction_copy> copy;
  /// The rival. Every replaced transaction has one, unless store format 1 recorded its departure.
  std::optional<hash256> replaced_by;
};

/// The store forgets the bytes of a transaction that is evicted, so a rival that comes later is
/// found only for a caller that remembers what it `spent`.
fate fate_of(node_view& view, const hash256& txid, std::span<const outpoint> spent = {});

}  // namespace dovetail::query

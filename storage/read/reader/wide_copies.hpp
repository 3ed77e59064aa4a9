#pragma once

#include <list>
#include <unordered_map>

#include "storage/read/reader/records.hpp"

namespace dovetail::query {

/// How many of a transaction's inputs, in order of outpoint, spend outputs that a node has mined.
struct mined_inputs {
  node_id node = 0;
  /// The count holds for as long as this block is on the node's chain.
  block_ref tip;
  std::size_t count = 0;
  /// Some were only assumed to be mined, since blocks are missing. That holds for one snapshot.
  bool is_assumed = false;
};

/// A wide transaction, with what has been worked out from all of its inputs.
struct kept_copy {
  transaction_copy copy;
  /// The number of the last snapshot that was found to have this copy.
  std::uint64_t snapshot = 0;
  /// A txid fixes its fee, so a known one holds for ever.
  std::optional<std::int64_t> transparent_fee;
  /// That the fee is unknown holds for one snapshot, since the source may come in the next.
  bool lacks_source = false;
  mined_inputs parents;
};

/// The wide transactions that one reader has read lately. A join comes back to a transaction for
/// each of its rows, and a wallet for each of its scripts, over many snapshots. Each would
/// otherwise read, parse and hash it again.
class wide_copies {
public:
  static constexpr std::size_t bytes_max = 32'000'000;
  /// This many are kept whatever their size, since one row of a join can need several.
  static constexpr std::size_t copies_min = 4;

  /// Null if it is not kept. Valid until the next `add` or `erase`.
  kept_copy* find(transaction_id id);
  /// Ignores one that is not wide.
  void add(kept_copy added);
  void erase(transaction_id id);

private:
  /// The one used last comes first.
  std::list<kept_copy> copies_;
  std::unordered_map<transaction_id, std::list<kept_copy>::iterator> places_;
  std::size_t bytes_ = 0;
};

}  // namespace dovetail::query

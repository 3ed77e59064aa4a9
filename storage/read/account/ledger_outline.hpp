#pragma once

#include "storage/ledger/segment.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::query {

/// How far the ledger covers one node's view. Finding that out costs more than reading a small
/// account does, so a caller with many to read keeps this for its snapshot.
struct ledger_outline {
  explicit ledger_outline(node_view& view);

  /// Empty if the chain has no ledger.
  ledger::stack settled;
  /// The segments that list the mempool's inputs.
  ledger::stack listed;
  /// The transactions of the node's blocks above the settled one; nothing if those are many.
  std::optional<std::vector<transaction_range>> unsettled_blocks;

  block_height settled_height() const { return static_cast<block_height>(ledger::top_of(settled)); }
};

/// The segments of the ledger that hold for a node.
ledger::stack ledger_of(reader& source, const stored_node& node);
ledger::stack ledger_of(reader& source, const stored_node& node,
                        std::span<const ledger::segment> all);

}  // namespace dovetail::query

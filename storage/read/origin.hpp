#pragma once

// Which network a block or a transaction is from. The store keeps each once for all nodes, so
// only the nodes' chains and mempools can tell.

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// The first of `nodes` whose chain has the block or, for a stale one, its nearest ancestor.
std::optional<stored_node> origin_of_block(reader& source, const stored_block& block,
                                           std::span<const stored_node> nodes);
/// The first that has the transaction, or else that had it.
std::optional<stored_node> origin_of_transaction(reader& source, const hash256& txid,
                                                 std::span<const stored_node> nodes);

}  // namespace dovetail::query

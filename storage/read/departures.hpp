#pragma once

// What `node_transaction_history` remembers.

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

struct departure {
  /// "mined", "replaced" or "evicted".
  std::string reason;
  /// The rival of the transaction, or of an unconfirmed ancestor. A format 1 row names none.
  std::optional<hash256> replaced_by;
};

/// How a transaction last left a node's mempool, while the history still says.
std::optional<departure> last_departure(reader& source, node_id node, const hash256& txid);

/// A transaction that was replaced in this node's mempool. It is not among the stored ones, so it
/// has no id.
std::optional<transaction_copy> replaced_transaction(reader& source, const stored_node& node,
                                                     const hash256& txid);

}  // namespace dovetail::query

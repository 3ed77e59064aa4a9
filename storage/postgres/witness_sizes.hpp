#pragma once

// Rule M6. A txid is one row, but its copies may differ in their witnesses, and so in their sizes.
// The row has the size of the copy that the nodes accept now. These functions need the indexes.

#include "storage/postgres/apply.hpp"

namespace dovetail::postgres {

/// Gives each of these transactions the size that the store has for it now.
void correct_sizes(connection& server, const store_visitor& visit_store,
                   std::span<const hash256> txids);
/// The same for the transactions of those of `blocks` that have ever left a chain, since another
/// copy comes into view when such a block goes or returns.
void correct_sizes_in(connection& server, const store_visitor& visit_store,
                      std::span<const hash256> blocks);
/// The same for every block that has left a chain, and every transaction that has left a
/// mempool. Version 1 of the schema kept the first size.
void correct_old_sizes(connection& server, const store_visitor& visit_store);

}  // namespace dovetail::postgres

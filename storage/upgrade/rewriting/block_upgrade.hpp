#pragma once

// Gives the rows that format 1 wrote their checksums and merkle trees, in place.
//
// 1. Blocks go first, newest first. `store.sealed_from` moves down in the same transaction, and
//    tells every reader which form a block has.
// 2. A block that fails its audit is passed over as it is. From then on it fails its checksums.
// 3. Then each run of the index is merged into a new one, which takes over its space page by page.

#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Whether a file that was of format 1 still has rows to rewrite.
bool upgrade_is_due(database& connection);
/// Rewrites about `pieces` pieces of blocks, or their equivalent, inside the caller's transaction.
/// A block is never split between steps.
void upgrade_step(database& connection, std::int64_t pieces);

}  // namespace dovetail::storage

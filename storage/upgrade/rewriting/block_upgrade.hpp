#pragma once

// Rewrites in place what older formats wrote. Rules 1 to 3 give the rows of format 1 their
// checksums and merkle trees.
//
// 1. Blocks go first, newest first. `store.sealed_from` moves down in the same transaction, and
//    tells every reader which form a block has.
// 2. A block that fails its audit is passed over as it is. From then on it fails its checksums.
// 3. Then each run of the index is merged into a new one, which takes over its space page by page.
// 4. Then the plain blocks below `block_compression.due_below` are compressed, newest first. Each
//    block's own row says which form it has, so readers need not know how far this has come.

#include "storage/core/database.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"

namespace dovetail::storage {

/// Whether a file that was of format 1 still has rows to rewrite.
bool upgrade_is_due(database& connection);
/// Rewrites about `pieces` pieces of blocks, or their equivalent, inside the caller's transaction.
/// A block is never split between steps.
void upgrade_step(database& connection, std::int64_t pieces);

/// How much of rule 4 is done, in transactions. Only `finished` once nothing is left.
upgrade_count compression_progress(database& connection);
/// As `upgrade_step`, and only once that is no longer due.
void compression_step(database& connection, std::int64_t pieces);

}  // namespace dovetail::storage

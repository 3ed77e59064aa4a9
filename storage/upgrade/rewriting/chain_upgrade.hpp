#pragma once

// Background work on header chains. For a file that was of format 1 it adds the checksums and the
// roots. For any file it takes `whole_below` past headers that are at hand, which a format 1 file
// has in its `block` table.

#include <cstdint>

namespace dovetail::storage {

class database;

bool chain_upgrade_is_due(database& connection);
/// Covers about `heights` heights of one chain, inside the caller's transaction.
void chain_upgrade_step(database& connection, std::int64_t heights);

}  // namespace dovetail::storage

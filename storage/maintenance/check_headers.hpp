#pragma once

// Whole headers, and the roots over block hashes.

#include "storage/maintenance/damage.hpp"

namespace dovetail::storage {

/// For the nodes whose chains `report` does not already distrust.
void check_whole_headers(database& connection, damage_report& report);
void drop_damaged_headers(database& connection);
/// Once the chains are sound. What was dropped is copied from blocks, or else fetched again.
void mend_whole_headers(database& connection);

}  // namespace dovetail::storage

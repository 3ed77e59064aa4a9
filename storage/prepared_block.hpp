#pragma once

#include "messages/store_records.hpp"

namespace dovetail::storage {

/// A checked block with its index keys extracted: all the work that needs no database.
struct prepared_block;

/// Parses and hashes `raw` and checks its merkle root. Safe on any thread.
/// Throws `decode_error`, naming what is wrong with the block.
std::shared_ptr<const prepared_block> prepare_block(shared_bytes raw, block_height height);

}  // namespace dovetail::storage

#pragma once

#include "messages/p2p/frame.hpp"
#include "messages/store_records.hpp"

namespace dovetail::storage {

/// A checked block with its index keys extracted: all the work that needs no database.
struct prepared_block;

/// Parses, hashes and compresses `raw`, and checks its merkle root and any checksum. Safe on any
/// thread. Throws `decode_error`, naming what is wrong with the block.
std::shared_ptr<const prepared_block> prepare_block(
    const shared_bytes& raw, block_height height,
    std::optional<p2p::frame_checksum> checksum = std::nullopt);

}  // namespace dovetail::storage

#pragma once

#include "storage/core/block_merkle.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

using storage::merkle_proof;

/// The txid at `position` in a block, and its merkle branch; nothing if the block has no such
/// position. The proof has been checked against the header. Call it while a snapshot lives.
std::optional<merkle_proof> prove_position(reader& source, const stored_block& block,
                                           std::int64_t position);

}  // namespace dovetail::query

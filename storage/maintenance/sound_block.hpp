#pragma once

#include "storage/write/block_audit.hpp"

namespace dovetail::storage {

/// Throws `fault::damaged`.
[[noreturn]] void fail_at_block(database& connection, block_height height,
                                std::string_view finding);

/// Whether witnesses are compared with their commitment even where the block has checksums.
enum class witness_check { if_unsealed, always };

/// `audit_block`, for a job that cannot go on past a bad block. Throws `fault::damaged`.
std::shared_ptr<const prepared_block> read_sound_block(database& connection, block_reader& blocks,
                                                       const block_place& extent,
                                                       witness_check witnesses);

}  // namespace dovetail::storage

#pragma once

// A block's body is a table of offsets followed by the block as received. The table has the
// position in the block of each transaction and of the end of the last, in 32 bits each. The body
// is cut into equal rows of `block_piece`, wherever transactions happen to end.

#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// A whole number of these fills a database page, and none overflows it.
inline constexpr std::size_t piece_bytes = 8168;
inline constexpr int piece_index_bits = 20;

constexpr std::int64_t piece_id(transaction_number first, std::size_t index) {
  return (first << piece_index_bits) + static_cast<std::int64_t>(index);
}

constexpr std::size_t offset_table_bytes(std::int64_t transaction_count) {
  return (transaction_count + 1) * sizeof(std::uint32_t);
}

}  // namespace dovetail::storage

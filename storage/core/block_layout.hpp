#pragma once

// A block's body is a table of offsets, then the block as received, then for a large block part of
// its merkle tree (block_merkle.hpp). The table has the position in the block of each transaction
// and of the end of the last, in 32 bits each. The body is kept in equal rows of `block_piece`,
// wherever transactions happen to end, and each is sealed with a checksum. The pieces of a plain
// block are simply its body, cut up. Those of a compressed one are in compressed_piece.hpp.

#include "storage/core/block_place.hpp"
#include "storage/core/checksum.hpp"

namespace dovetail::storage {

/// With their checksums, two of these fill a database page and neither overflows it.
inline constexpr std::size_t piece_bytes = 8168;
inline constexpr int piece_index_bits = 20;

/// How the pieces hold a body. Formats 1 and 2 have only plain blocks.
enum class body_form { plain, compressed };

constexpr std::int64_t piece_id(transaction_number first, std::size_t index) {
  return (first << piece_index_bits) + static_cast<std::int64_t>(index);
}

/// The `place` of a piece's checksum. The count is in it because it says where the block starts.
constexpr std::uint64_t piece_place(const block_place& block, std::int64_t id, body_form form) {
  return static_cast<std::uint64_t>(id) +
         static_cast<std::uint64_t>(block.transaction_count) * 0x9e37'79b9'7f4a'7c15 +
         (form == body_form::compressed ? std::uint64_t{1} << 63 : 0);
}

constexpr std::size_t offset_table_bytes(std::int64_t transaction_count) {
  return (transaction_count + 1) * sizeof(std::uint32_t);
}

/// The `checksum` of a row of `block_extent`.
inline std::int32_t extent_checksum(const block_place& block, std::int64_t size_bytes,
                                    body_form form) {
  const std::int32_t sum =
      checksum_of_columns({block.first_transaction, block.transaction_count, block.id, size_bytes});
  return form == body_form::compressed ? ~sum : sum;
}

}  // namespace dovetail::storage

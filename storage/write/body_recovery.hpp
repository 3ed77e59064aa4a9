#pragma once

// Reads a block from its pieces alone, for when the rows that lead to them cannot be trusted.

#include "storage/write/prepared_contents.hpp"

namespace dovetail::storage {

/// A row of `block_piece`, as it was found.
struct loose_piece {
  std::int64_t id = 0;
  bytes data;
};

/// What a block's other rows say of it. Any of it may be wrong or absent.
struct body_hints {
  std::vector<std::int64_t> transaction_counts;
  std::vector<std::int64_t> sizes;
  /// Its extent has no checksum, as in format 1.
  bool is_unsealed = false;
};

struct recovered_block {
  /// Its height is not known, and is 0.
  prepared_block block;
  /// Without them, hashes vouch for all but the header, so its hash must be known from elsewhere.
  bool has_checksums = false;
};

/// All of a block's pieces are full but the last.
constexpr bool is_full_piece(std::size_t stored_bytes) { return stored_bytes >= piece_bytes; }

/// The block whose transactions start at `first`, whether it is compressed, plain or of format 1.
/// `rows` are in order of id, and may include damaged, outdated and foreign ones; of several with
/// one id, the likeliest comes first.
///
/// A piece that fails its checksum is still used if the merkle root and the witness commitment
/// cover every byte of the block. The damage then lay in what is worked out from it.
std::optional<recovered_block> recover_block(transaction_number first,
                                             std::span<const loose_piece> rows,
                                             const body_hints& hints);

}  // namespace dovetail::storage

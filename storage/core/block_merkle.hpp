#pragma once

// What a large block's body keeps of its merkle tree, so that a proof hashes little. After the
// block come:
//
// 1. Levels 4, 11, 18 and so on, where they lie below the root. Level 4 has a hash for each
//    *group* of 16 transactions.
// 2. If any group is large: for each group, how many txids part 3 has before it, in 32 bits.
// 3. The txids of the large groups.

#include "storage/core/block_reader.hpp"

namespace dovetail::storage {

/// The level of a merkle tree's root, counting its leaves as level 0.
inline int root_level(std::size_t leaves) { return static_cast<int>(std::bit_width(leaves - 1)); }

/// Checks `txids` as `check_merkle_root` does, and returns the part of the body that follows the
/// block: nothing for a small one. `offsets` is the block's table.
bytes check_and_keep_merkle_tree(const hash256& root, std::vector<hash256> txids,
                                 std::span<const std::uint32_t> offsets, std::size_t block_bytes);

struct merkle_proof {
  hash256 txid;
  /// Of the transaction in its block.
  std::size_t position = 0;
  /// The siblings from the transaction up to the root.
  std::vector<hash256> branch;
};

/// For a `position` within the block, and not yet compared with its root. A block that is not
/// sealed is hashed whole. Throws `decode_error` if a transaction is malformed.
merkle_proof read_merkle_proof(block_reader& blocks, const block_place& block,
                               std::size_t block_bytes, std::size_t position);

}  // namespace dovetail::storage

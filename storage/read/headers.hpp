#pragma once

// A node's headers, whether or not their blocks are saved.

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// The headers at `heights`, cut at the node's tip. Throws `not_found` if one has yet to be
/// fetched, as in a pruned file of format 1.
std::vector<block_header> headers_of(reader& source, node_id node, height_range heights);

/// Nothing unless the node's chain has the block. Where it is not saved, this is a search.
std::optional<block_height> height_of_header(reader& source, node_id node, const hash256& hash);

/// Part of the merkle tree over the hashes of blocks 0 to a checkpoint.
struct checkpoint_proof {
  /// From the leaf's sibling upwards.
  std::vector<hash256> branch;
  hash256 root;
};

/// Throws `bad_question` unless 0 <= `height` <= `checkpoint` <= the node's tip.
checkpoint_proof prove_header(reader& source, node_id node, block_height height,
                              block_height checkpoint);

}  // namespace dovetail::query

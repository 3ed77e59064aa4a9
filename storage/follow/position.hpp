#pragma once

// Where a follower stands: how the last block that it took lies to a node's chain now. The headers
// decide, because pruning unlinks blocks too. Call these within a snapshot.

#include "storage/read/reader/reader.hpp"

namespace dovetail::follow {

/// A block under the follower's own, known by the first bytes of its hash.
struct ancestor {
  block_height height = 0;
  byte_view hash_start;
};

enum class position {
  on_chain,
  /// The chain ends below the block, and nothing says that it will not get there.
  ahead,
  /// The chain has another block at one of the follower's heights, or has lost its block.
  forked,
};

/// A height below 0 is on every chain.
bool is_on_chain(query::reader& source, node_id node, const block_ref& block);
/// `ancestors` show a fork sooner to a store that never saw the follower's branch.
position position_of(query::reader& source, node_id node, const block_ref& block,
                     std::span<const ancestor> ancestors = {});

struct fork {
  /// Up to here the follower's branch is known to be the node's chain. The true fork may be higher.
  block_height height = -1;
  /// The blocks of the follower's branch above the fork that are stored, highest first.
  std::vector<query::block_place> stale;
};
/// For a block that is `forked`. `ancestors` are in order of falling height.
fork find_fork(query::reader& source, node_id node, const block_ref& block,
               std::span<const ancestor> ancestors);

}  // namespace dovetail::follow

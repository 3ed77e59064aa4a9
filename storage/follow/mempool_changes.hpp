#pragma once

#include "storage/index/mempool_log.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::follow {

/// Tells what has entered and left one node's mempool since it was last asked, at a cost that does
/// not grow with the mempool.
class mempool_changes {
public:
  /// Past this many changes, starting over is about as quick and takes less memory.
  static constexpr std::int64_t usual_changes_max = 50'000;

  struct news {
    /// The changes cannot be listed, so the follower must look at the whole mempool. The first
    /// call says so, and so does every call on a file of format 1 or 2.
    bool starts_over = false;
    /// Dovetail emptied the mempool by itself. The node said nothing of what was in it.
    bool was_cleared = false;
    /// Some of them may have come back.
    std::vector<hash256> left;
    /// Those that the node still holds, oldest first, with the ids that a reader takes.
    std::vector<storage::mempool_newcomer> entered;
  };
  /// Within a snapshot, and always for the same node.
  news next(query::reader& source, node_id node, std::int64_t changes_max = usual_changes_max);

private:
  std::optional<storage::mempool_mark> mark_;
};

}  // namespace dovetail::follow

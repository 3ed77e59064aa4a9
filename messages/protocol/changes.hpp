#pragma once

// What one commit changed. It is not stored: a consumer that was away compares its own position
// with the store's.

#include "messages/describe.hpp"
#include "messages/store_records.hpp"

namespace dovetail::msg {

enum class mempool_move {
  entered,
  // These three are also the reasons in `node_transaction_history`.
  mined,
  replaced,
  evicted,
  /// It stays, and has gained or lost a double-spend proof.
  proof_changed,
};
BOOST_DESCRIBE_ENUM(mempool_move, entered, mined, replaced, evicted, proof_changed)

struct mempool_event {
  hash256 txid;
  mempool_move move = mempool_move::entered;
  /// Null only if it was mined in one of the summary's `blocks`.
  opaque<const bytes> raw;
};
DOVETAIL_FIELDS(mempool_event, txid, move, raw)

/// A block that was saved or deleted, or that a node gained or lost.
struct touched_block {
  block_height height = 0;
  hash256 hash;
  opaque<const bytes> raw;
};
DOVETAIL_FIELDS(touched_block, height, hash, raw)

/// What a commit did to one node.
struct node_changes {
  node_id node = 0;
  /// The top of its header chain after the commit, and whether that block is saved and linked.
  block_height tip_height = -1;
  hash256 tip_hash;
  bool tip_readable = false;
  bool headers_changed = false;
  /// A reorganisation puts a height into both.
  height_set linked;
  height_set unlinked;
  /// Links given up to `keep_blocks`, which leave no history.
  height_set pruned;
  /// In the order in which they happened: one transaction may enter and leave.
  std::vector<mempool_event> mempool;
  /// A handshake changed its row in `node`.
  bool greeted = false;
  /// It was added, followed, unfollowed or forgotten, or it fell out of touch, began to catch up
  /// or recovered. Any of these can change which nodes an answer is about.
  bool condition_changed = false;
};
DOVETAIL_FIELDS(node_changes, node, tip_height, tip_hash, tip_readable, headers_changed, linked,
                unlinked, pruned, mempool, greeted, condition_changed)

/// Sent after every commit that changed anything a reader can see, in order of commit.
///
/// It carries the bytes of all that was touched, so a consumer can find the txids, outpoints and
/// scripts on its own thread, whatever later commits do. An input names no script: a consumer
/// watches for the outpoints of its scripts' outputs.
struct commit_summary {
  static constexpr std::size_t blocks_max = 16;
  /// Not counting those that were mined in its blocks.
  static constexpr std::size_t mempool_events_max = 200'000;
  /// Besides its largest block, so that a new tip is told in full whatever its size.
  static constexpr std::size_t bytes_max = 64'000'000;

  /// Only the nodes that changed, in order of id.
  std::vector<node_changes> nodes;
  /// Each once.
  std::vector<touched_block> blocks;
  /// Any transaction may have been touched, and `blocks` and every `mempool` are empty; the heights
  /// and flags still hold. Set past a limit above, when a node is unfollowed or forgotten, and by a
  /// writer that has just started or has nobody to carry bytes for.
  bool much_changed = false;
  /// Old rows of `node_transaction_history` were deleted.
  bool history_expired = false;

  bool empty() const {
    return nodes.empty() && blocks.empty() && !much_changed && !history_expired;
  }
};
DOVETAIL_FIELDS(commit_summary, nodes, blocks, much_changed, history_expired)

}  // namespace dovetail::msg

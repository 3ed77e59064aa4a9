#pragma once

// Those that follow the store from within the process: the feed to PostgreSQL, and webhooks.

#include "messages/protocol/common.hpp"

namespace dovetail::storage {
struct webhook_change;
}

namespace dovetail {

/// What a follower has of one node's chain.
struct fed_chain {
  node_id node = 0;
  height_set heights;
  /// The block at the highest of them. All the others are its ancestors.
  block_ref top{-1, {}};
  /// The node's rows of `node_block_history` up to this id need not be kept for the feed.
  std::int64_t history_until = 0;
  friend bool operator==(const fed_chain&, const fed_chain&) = default;
};
DOVETAIL_FIELDS(fed_chain, node, heights, top, history_until)

inline height_set without(height_set heights, const height_set& taken) {
  for (const height_range range : taken.ranges()) heights.erase(range);
  return heights;
}

namespace msg {

/// What `keep_blocks` may delete. It replaces the one before from the same follower.
struct chains_fed {
  std::vector<fed_chain> chains;
  /// A webhook's name, or empty for PostgreSQL.
  std::string follower;
  /// Whether all blocks are kept of the nodes that `chains` leaves out.
  bool needs_other_nodes = true;
  friend bool operator==(const chains_fed&, const chains_fed&) = default;
};
DOVETAIL_FIELDS(chains_fed, chains, follower, needs_other_nodes)

struct feed_report {
  feed_status status;
};
DOVETAIL_FIELDS(feed_report, status)

/// Answered once it and everything sent before it is committed, even if it has no change.
struct save_webhook {
  request_id request;
  opaque<const storage::webhook_change> change;
};
DOVETAIL_FIELDS(save_webhook, request, change)

struct webhook_saved {
  request_id request;
};
DOVETAIL_FIELDS(webhook_saved, request)

struct webhook_report {
  std::vector<webhook_status> webhooks;
};
DOVETAIL_FIELDS(webhook_report, webhooks)

}  // namespace msg
}  // namespace dovetail

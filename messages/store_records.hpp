#pragma once

// What the actors tell the store and what it tells them back.

#include "messages/chain/block.hpp"
#include "messages/describe.hpp"

namespace dovetail {

/// A node's `internal_id` in the store, from 1.
using node_id = std::int32_t;

struct block_ref {
  block_height height = 0;
  hash256 hash;
  friend bool operator==(const block_ref&, const block_ref&) = default;
};
DOVETAIL_FIELDS(block_ref, height, hash)

/// What the running process last knew of a node, besides its chain. See `standing.hpp`.
struct node_condition {
  /// The timestamp in the header of its tip, in seconds since 1970.
  std::optional<std::int64_t> tip_time;
  /// Its network's; 0 means no limit.
  std::int32_t max_tip_age_hours = 0;
  bool out_of_touch = false;
  bool catching_up = false;
  friend bool operator==(const node_condition&, const node_condition&) = default;
};
DOVETAIL_FIELDS(node_condition, tip_time, max_tip_age_hours, out_of_touch, catching_up)

/// How much of one node's chain is stored.
struct node_progress {
  node_id node = 0;
  /// The top of the stored header chain; height -1 before any is stored.
  block_ref tip{-1, {}};
  /// Heights whose block is saved and linked to this node.
  height_set saved;
  /// The first height above the range that the heads scanner has completed; -1 before it starts.
  block_height heads_from = -1;
  bool followed = true;
  node_condition condition;
  /// A height at which the store has the hash but not the header. Only the writer tells this.
  std::optional<block_height> header_wanted;
  /// At some commit, the node's tip was stored and was recent. This then stays true.
  bool has_caught_up = false;

  /// The heights from `floor` to the tip that are not saved.
  height_set missing(block_height floor = 0) const {
    return saved.missing_from({floor, tip.height});
  }
  bool complete(block_height floor = 0) const { return tip.height >= 0 && missing(floor).empty(); }
};
DOVETAIL_FIELDS(node_progress, node, tip, saved, heads_from, followed, condition, header_wanted,
                has_caught_up)

/// The mean size of a node's blocks near one height.
struct size_sample {
  node_id node = 0;
  block_height height = 0;
  std::int64_t bytes = 0;
};
DOVETAIL_FIELDS(size_sample, node, height, bytes)

/// Whole headers, each the parent of the next. They belong to no node.
struct header_run {
  block_height first_height = 0;
  std::shared_ptr<const std::vector<block_header>> headers;
};

/// Keeps a node's header chain up to `fork_height` (-1 keeps nothing) and appends `hashes`.
struct chain_change {
  node_id node = 0;
  block_height fork_height = -1;
  std::vector<hash256> hashes;
  /// Where the heads scanner begins on a new chain. Ignored when negative or already set.
  block_height heads_from = -1;
  /// Headers to keep besides, of these hashes or any others.
  opaque<const std::vector<header_run>> headers;
};
DOVETAIL_FIELDS(chain_change, node, fork_height, hashes, heads_from, headers)

/// A completed handshake.
struct node_greeting {
  node_id node = 0;
  std::string user_agent;
  std::int32_t protocol_version = 0;
};
DOVETAIL_FIELDS(node_greeting, node, user_agent, protocol_version)

struct mempool_transaction {
  hash256 txid;
  /// Empty when the store already holds it for another node.
  shared_bytes raw;
};
DOVETAIL_FIELDS(mempool_transaction, txid, raw)

struct mempool_change {
  node_id node = 0;
  std::vector<mempool_transaction> added;
  std::vector<hash256> evicted;
  /// Double-spend proofs. Each may come before its transaction.
  std::vector<shared_bytes> proofs;
};
DOVETAIL_FIELDS(mempool_change, node, added, evicted, proofs)

/// Transactions that left a node's stored mempool, or were offered to it and not taken.
struct mempool_departures {
  node_id node = 0;
  std::vector<hash256> txids;
};
DOVETAIL_FIELDS(mempool_departures, node, txids)

}  // namespace dovetail

#pragma once

// What the actors tell the store and what it tells them back.

#include "messages/chain/hash.hpp"
#include "messages/chain/height_set.hpp"

namespace dovetail {

/// A node's `internal_id` in the store, from 1.
using node_id = std::int32_t;

struct block_ref {
  block_height height = 0;
  hash256 hash;
  friend bool operator==(const block_ref&, const block_ref&) = default;
};

/// How much of one node's chain is stored.
struct node_progress {
  node_id node = 0;
  /// The top of the stored header chain; height -1 before any is stored.
  block_ref tip{-1, {}};
  /// Heights whose block is saved and linked to this node.
  height_set saved;
  /// The first height above the range that the heads scanner has completed; -1 before it starts.
  block_height heads_from = -1;
};

/// Keeps a node's header chain up to `fork_height` (-1 keeps nothing) and appends `hashes`.
struct chain_change {
  node_id node = 0;
  block_height fork_height = -1;
  std::vector<hash256> hashes;
  /// Where the heads scanner begins on a new chain. Ignored when negative or already set.
  block_height heads_from = -1;
};

/// A completed handshake.
struct node_greeting {
  node_id node = 0;
  std::string user_agent;
  std::int32_t protocol_version = 0;
};

struct mempool_transaction {
  hash256 txid;
  /// Empty when the store already holds it for another node.
  shared_bytes raw;
};

struct mempool_change {
  node_id node = 0;
  std::vector<mempool_transaction> added;
  std::vector<hash256> evicted;
};

/// Transactions that left a node's stored mempool, or were offered to it and not taken.
struct mempool_departures {
  node_id node = 0;
  std::vector<hash256> txids;
};

}  // namespace dovetail

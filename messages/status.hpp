#pragma once

// What a running Dovetail says about itself. The field names are the JSON keys.

#include "messages/standing.hpp"

namespace dovetail {

enum class link_state {
  connecting,  ///< The first attempt is under way.
  headers,     ///< Connected; its tip is not known yet.
  ready,
  down,
};
BOOST_DESCRIBE_ENUM(link_state, connecting, headers, ready, down)

enum class gap_reason {
  pruned,        ///< Every node on the chain has pruned these blocks.
  withheld,      ///< Every node that should have them was asked, and none sent them.
  unreachable,   ///< Only a node that is not ready could have them.
  upload_limit,  ///< A node has them, and hangs up when asked: it has reached `maxuploadtarget`.
};
BOOST_DESCRIBE_ENUM(gap_reason, pruned, withheld, unreachable, upload_limit)

/// Missing blocks that no node can serve now.
struct gap {
  block_height first = 0;
  block_height last = 0;
  gap_reason reason = gap_reason::pruned;
  friend bool operator==(const gap&, const gap&) = default;
};
DOVETAIL_FIELDS(gap, first, last, reason)

/// "blocks 0-5 (pruned by every node; add an archive node)".
std::string to_string(const gap& missing);

/// How far `prune_behind` has come.
struct prune_status {
  /// Every block up to this one is saved, and has been read back.
  block_height checked_height = -1;
  /// The node has deleted its blocks up to this one.
  block_height pruned_height = -1;
  /// What the node's blocks take on its disk.
  std::int64_t node_bytes = 0;
  /// Why it cannot go on.
  std::string problem;
  friend bool operator==(const prune_status&, const prune_status&) = default;
};
DOVETAIL_FIELDS(prune_status, checked_height, pruned_height, node_bytes, problem)

struct node_status {
  node_id internal_id = 0;
  std::string name;
  std::string network;
  std::string address;
  link_state state = link_state::connecting;
  /// Why it is down, or gives no headers.
  std::string problem;
  std::string user_agent;
  bool pruned = false;
  block_height announced_height = -1;
  /// -1 before any header is stored.
  block_height tip_height = -1;
  hash256 tip_hash;
  block_height floor = 0;
  height_set saved;
  std::int64_t blocks_saved = 0;
  std::int64_t blocks_total = 0;
  std::vector<gap> gaps;
  /// As in `node_standing`.
  bool behind = false;
  bool out_of_touch = false;
  bool catching_up = false;
  std::optional<std::int64_t> tip_age_seconds;
  bool first_sync = false;
  /// The node is ready, in touch and not behind, and its tip is saved.
  bool following_tip = false;
  /// Everything from floor to tip is saved.
  bool history_complete = false;
  /// The next height that each scanner looks at; -1 before it starts.
  block_height heads_height = -1;
  block_height tails_height = -1;
  /// Of saving this node's chain, whoever serves it.
  double blocks_per_second = 0;
  /// For the bytes that can come. Nothing while none is being saved, or only gaps remain.
  std::optional<std::int64_t> seconds_left;
  /// All that came from this node in the last second.
  std::int64_t bytes_per_second = 0;
  /// How long a question has waited without a byte from it, once that is longer than usual.
  std::int64_t silent_seconds = 0;
  std::int64_t pending_downloads = 0;
  bool stalled = false;
  std::int64_t mempool_transactions = 0;
  /// What to set on the node if its mempool cannot be listed.
  std::string mempool_advice;
  /// The highest block that the ledger covers; -1 for none.
  block_height settled_height = -1;
  /// Only with that setting.
  std::optional<prune_status> prune_behind;

  /// As in `node_standing`.
  bool is_syncing() const { return first_sync || catching_up; }
};
DOVETAIL_FIELDS(node_status, internal_id, name, network, address, state, problem, user_agent,
                pruned, announced_height, tip_height, tip_hash, floor, saved, blocks_saved,
                blocks_total, gaps, following_tip, history_complete, heads_height, tails_height,
                blocks_per_second, seconds_left, bytes_per_second, pending_downloads, stalled,
                mempool_transactions, mempool_advice, behind, out_of_touch, catching_up,
                tip_age_seconds, settled_height, silent_seconds, first_sync, prune_behind)

struct buffer_status {
  std::int64_t target_bytes = 0;
  std::int64_t held_bytes = 0;
  std::int64_t reserved_bytes = 0;
  /// The most that was held and reserved at once.
  std::int64_t peak_bytes = 0;
  std::int64_t blocks_dropped = 0;
  friend bool operator==(const buffer_status&, const buffer_status&) = default;
};
DOVETAIL_FIELDS(buffer_status, target_bytes, held_bytes, reserved_bytes, peak_bytes, blocks_dropped)

/// What goes on behind the sync.
struct background_work {
  /// Empty when there is nothing to do.
  std::string doing;
  std::int32_t percent = 0;
  /// Why it cannot go on for now.
  std::string problem;
  friend bool operator==(const background_work&, const background_work&) = default;
};
DOVETAIL_FIELDS(background_work, doing, percent, problem)

struct settled_block {
  node_id node = 0;
  block_height height = -1;
  friend bool operator==(const settled_block&, const settled_block&) = default;
};
DOVETAIL_FIELDS(settled_block, node, height)

struct ledger_status {
  std::vector<settled_block> nodes;
  background_work work;
  friend bool operator==(const ledger_status&, const ledger_status&) = default;
};
DOVETAIL_FIELDS(ledger_status, nodes, work)

/// The store's size, and the room on its disk.
struct disk_status {
  /// With its write-ahead log.
  std::int64_t file_bytes = 0;
  std::int64_t free_bytes = 0;
  /// Old blocks and the ledger wait while no more than this is free.
  std::int64_t reserve_bytes = 0;
  /// Why old blocks wait; empty if they do not.
  std::string problem;
  friend bool operator==(const disk_status&, const disk_status&) = default;
};
DOVETAIL_FIELDS(disk_status, file_bytes, free_bytes, reserve_bytes, problem)

enum class feed_state { connecting, loading, indexing, following, standby, failing };
BOOST_DESCRIBE_ENUM(feed_state, connecting, loading, indexing, following, standby, failing)

/// "standing by while another Dovetail feeds".
std::string to_string(feed_state state);

struct feed_status {
  feed_state state = feed_state::connecting;
  /// "HOST:PORT/DATABASE" of the last server that answered.
  std::string server;
  /// As in `background_work`.
  std::string doing;
  std::int32_t percent = 0;
  std::string problem;
  /// The latest `problem`, even if it has passed.
  std::string last_error;
  /// Saved blocks that PostgreSQL lacks, for the node with most. Unknown until it has answered.
  std::optional<std::int64_t> blocks_behind;
  /// For how long it has lacked something that the store has.
  std::int64_t lag_seconds = 0;
  /// Since this run began.
  std::int64_t transactions_written = 0;
  std::int64_t failures = 0;
  friend bool operator==(const feed_status&, const feed_status&) = default;
};
DOVETAIL_FIELDS(feed_status, state, server, doing, percent, problem, last_error, blocks_behind,
                lag_seconds, transactions_written, failures)

struct webhook_status {
  std::string name;
  /// The scheme, host and port of its URL.
  std::string server;
  /// Of the last event that was delivered, and the highest block that lies wholly before it.
  std::string cursor;
  block_height height = -1;
  /// As in a `tip`.
  block_height watched_from = 0;
  /// Blocks with enough confirmations that are not wholly delivered. Unknown until it has read.
  std::optional<std::int64_t> blocks_behind;
  /// Events that are queued, and the age of the oldest.
  std::int64_t waiting = 0;
  std::int64_t lag_seconds = 0;
  /// Why it cannot deliver or read for now.
  std::string problem;
  /// The latest failure, even if it has passed.
  std::string last_error;
  /// Since this run began.
  std::int64_t delivered = 0;
  std::int64_t failures = 0;
  friend bool operator==(const webhook_status&, const webhook_status&) = default;
};
DOVETAIL_FIELDS(webhook_status, name, server, cursor, height, watched_from, blocks_behind, waiting,
                lag_seconds, problem, last_error, delivered, failures)

struct sync_status {
  std::int64_t uptime_seconds = 0;
  bool paused = false;
  std::vector<node_status> nodes;
  buffer_status buffer;
  /// Since this run began.
  std::int64_t blocks_written = 0;
  std::int64_t bytes_written = 0;
  background_work ledger;
  /// Of a file that an earlier Dovetail wrote.
  background_work upgrade;
  disk_status disk;
  /// Only with `[postgres]`.
  std::optional<feed_status> postgres;
  std::vector<webhook_status> webhooks;
};
DOVETAIL_FIELDS(sync_status, uptime_seconds, paused, nodes, buffer, blocks_written, bytes_written,
                ledger, upgrade, postgres, disk, webhooks)

/// Whether there are nodes, and on each network `holds` is true of one of them.
bool on_every_network(const sync_status& status,
                      const std::function<bool(const node_status&)>& holds);

}  // namespace dovetail

#pragma once

// Finding the blocks that are missing.

#include "messages/protocol/common.hpp"

namespace dovetail::msg {

struct scan_cursor {
  node_id node = 0;
  block_height height = 0;
  friend bool operator==(const scan_cursor&, const scan_cursor&) = default;
};
DOVETAIL_FIELDS(scan_cursor, node, height)

/// The right to scan one chunk.
struct chunk_token {
  epoch_id epoch;
  /// Where heads stands, which tails stays behind.
  std::vector<scan_cursor> heads;
  /// Chunks in a row that got nowhere.
  std::int32_t idle_chunks = 0;
};
DOVETAIL_FIELDS(chunk_token, epoch, heads, idle_chunks)

/// Tokens older than `epoch` are void.
struct token_epoch {
  epoch_id epoch;
};
DOVETAIL_FIELDS(token_epoch, epoch)

/// The other scanner has work: ends a rest.
struct token_wanted {};
DOVETAIL_FIELDS(token_wanted)

struct rest_over {
  request_id rest;
};
DOVETAIL_FIELDS(rest_over, rest)

struct chain_window {
  node_id node = 0;
  height_range heights;
};
DOVETAIL_FIELDS(chain_window, node, heights)

struct find_missing {
  request_id request;
  lane asker = lane::heads;
  std::vector<chain_window> windows;
};
DOVETAIL_FIELDS(find_missing, request, asker, windows)

/// One list for each window asked about, lowest height first.
struct missing_found {
  request_id request;
  std::vector<std::vector<block_ref>> missing;
};
DOVETAIL_FIELDS(missing_found, request, missing)

struct wanted_blocks {
  lane from = lane::heads;
  node_id node = 0;
  branch_id branch;
  batch_id batch;
  std::vector<block_ref> blocks;
};
DOVETAIL_FIELDS(wanted_blocks, from, node, branch, batch, blocks)

/// A scanner's queue for one chain is at most half full, counting everything up to `batch`.
struct queue_room {
  node_id node = 0;
  batch_id batch;
  std::int32_t queued = 0;
};
DOVETAIL_FIELDS(queue_room, node, batch, queued)

struct node_gaps {
  node_id node = 0;
  std::vector<gap> gaps;
  /// The gaps less those being tried again: what the scanners pass over.
  height_set skipped;
  friend bool operator==(const node_gaps&, const node_gaps&) = default;
};
DOVETAIL_FIELDS(node_gaps, node, gaps, skipped)

/// Every gap there is. Each report replaces the one before.
struct gap_report {
  std::vector<node_gaps> nodes;
};
DOVETAIL_FIELDS(gap_report, nodes)

struct scan_report {
  lane from = lane::heads;
  std::vector<scan_cursor> cursors;
};
DOVETAIL_FIELDS(scan_report, from, cursors)

/// How many blocks a scanner may have queued for one chain.
constexpr std::int32_t queue_blocks_max(block_height chunk_blocks) { return 2 * chunk_blocks; }

}  // namespace dovetail::msg

#pragma once

// Talking to the store's writer and reader.

#include "messages/protocol/common.hpp"

namespace dovetail::storage {
struct prepared_block;
}

namespace dovetail::msg {

struct decoded_block {
  block_ref block;
  std::int64_t size = 0;
  opaque<const storage::prepared_block> prepared;
};
DOVETAIL_FIELDS(decoded_block, block, size, prepared)

struct save_blocks {
  bool urgent = false;
  std::vector<decoded_block> blocks;
};
DOVETAIL_FIELDS(save_blocks, urgent, blocks)

/// Sent after a commit that changed what is saved, and when the room on the disk has changed.
struct committed {
  std::vector<hash256> blocks;
  std::int64_t bytes = 0;
  std::vector<node_progress> progress;
  disk_status disk;
  /// What is free beyond the disk's reserve. Nothing for a store in memory.
  std::optional<std::int64_t> spare_bytes;
  /// For guessing the size of the blocks that are missing. Each node's come lowest first.
  std::vector<size_sample> sizes;
};
DOVETAIL_FIELDS(committed, blocks, bytes, progress, disk, spare_bytes, sizes)

/// Answered once it and everything sent before it is committed, even if it changes nothing.
struct write_chain {
  request_id request;
  node_id node = 0;
  std::optional<node_greeting> greeting;
  std::optional<chain_change> change;
  std::optional<node_condition> condition;
};
DOVETAIL_FIELDS(write_chain, request, node, greeting, change, condition)

struct chain_written {
  request_id request;
  node_progress progress;
};
DOVETAIL_FIELDS(chain_written, request, progress)

struct load_chain {
  request_id request;
  node_id node = 0;
  height_range heights;
};
DOVETAIL_FIELDS(load_chain, request, node, heights)

struct chain_loaded {
  request_id request;
  node_id node = 0;
  std::vector<hash256> hashes;
};
DOVETAIL_FIELDS(chain_loaded, request, node, hashes)

struct register_node {
  request_id request;
  node_spec node;
};
DOVETAIL_FIELDS(register_node, request, node)

struct node_registered {
  request_id request;
  node_spec node;
  /// Empty on success.
  std::string error;
};
DOVETAIL_FIELDS(node_registered, request, node, error)

struct forget_node {
  request_id request;
  std::string name;
};
DOVETAIL_FIELDS(forget_node, request, name)

struct node_forgotten {
  request_id request;
  std::string name;
  bool was_stored = false;
};
DOVETAIL_FIELDS(node_forgotten, request, name, was_stored)

/// An actor's own thread has finished a job.
struct job_finished {
  /// Set by a `result_worker`, which also reads it.
  opaque<void> result;
};
DOVETAIL_FIELDS(job_finished, result)

/// Commit everything waiting, then answer `drained`.
struct drain {
  bool after_pruning = false;
};
DOVETAIL_FIELDS(drain, after_pruning)

struct drained {};
DOVETAIL_FIELDS(drained)

}  // namespace dovetail::msg

#pragma once

// A block's way from reservation to decoding.

#include "messages/protocol/common.hpp"

namespace dovetail::msg {

struct claim {
  ticket_id ticket;
  block_ref block;
  lane from = lane::tails;
  /// 0 unless an earlier copy was dropped.
  std::int64_t known_size = 0;
};
DOVETAIL_FIELDS(claim, ticket, block, from, known_size)

struct reserve_space {
  node_id node = 0;
  std::vector<claim> claims;
};
DOVETAIL_FIELDS(reserve_space, node, claims)

struct reservation {
  ticket_id ticket;
  hash256 hash;
  std::int64_t bytes = 0;
};
DOVETAIL_FIELDS(reservation, ticket, hash, bytes)

struct space_granted {
  std::vector<reservation> reservations;
};
DOVETAIL_FIELDS(space_granted, reservations)

/// Withdraws claims, granted or still waiting.
struct release_space {
  std::vector<reservation> reservations;
};
DOVETAIL_FIELDS(release_space, reservations)

struct block_request {
  block_ref block;
  std::int64_t reserved = 0;
};
DOVETAIL_FIELDS(block_request, block, reserved)

struct request_blocks {
  session_id session;
  std::vector<block_request> requests;
  /// The node may hang up on these, so they go over the second connection.
  bool risky = false;
};
DOVETAIL_FIELDS(request_blocks, session, requests, risky)

/// The node has stalled: its requests have lost their reservations, and it is to be pinged.
struct probe_node {
  session_id session;
};
DOVETAIL_FIELDS(probe_node, session)

/// A block is about to arrive that its reservation, if any, does not cover. The connection reads
/// no further until the verdict.
struct block_offered {
  node_id node = 0;
  session_id session;
  hash256 hash;
  std::int64_t size = 0;
};
DOVETAIL_FIELDS(block_offered, node, session, hash, size)

struct block_verdict {
  session_id session;
  bool admitted = false;
};
DOVETAIL_FIELDS(block_verdict, session, admitted)

struct arrived_block {
  /// Height -1 if it was not requested.
  block_ref block;
  hash256 previous;
  std::int64_t size = 0;
  /// From the frame, still to be checked.
  std::array<std::uint8_t, 4> checksum{};
  shared_bytes raw;
};
DOVETAIL_FIELDS(arrived_block, block, previous, size, checksum, raw)

struct blocks_arrived {
  node_id node = 0;
  session_id session;
  std::vector<arrived_block> blocks;
};
DOVETAIL_FIELDS(blocks_arrived, node, session, blocks)

/// Bytes of a large block keep coming.
struct block_progress {
  node_id node = 0;
};
DOVETAIL_FIELDS(block_progress, node)

enum class withholding {
  silence,      ///< A pong has proved it.
  hung_up,      ///< The node ended the second connection because of them.
  interrupted,  ///< That connection ended for another reason.
  unasked,      ///< The node refuses a second connection.
};
BOOST_DESCRIBE_ENUM(withholding, silence, hung_up, interrupted, unasked)

/// These are not coming.
struct blocks_withheld {
  node_id node = 0;
  session_id session;
  std::vector<hash256> hashes;
  bool risky = false;
  withholding how = withholding::silence;
};
DOVETAIL_FIELDS(blocks_withheld, node, session, hashes, risky, how)

struct latency_measured {
  node_id node = 0;
  duration latency{};
};
DOVETAIL_FIELDS(latency_measured, node, latency)

enum class outcome {
  held,          ///< It arrived and is in the buffer.
  duplicate,     ///< It arrived after another copy.
  dropped,       ///< It arrived and there was no room.
  already_held,  ///< It was claimed, and needs no download.
  rejected,      ///< It was held, and proved malformed.
  lost,          ///< Its reservation or its wait for a height ran out.
};
BOOST_DESCRIBE_ENUM(outcome, held, duplicate, dropped, already_held, rejected, lost)

struct block_outcome {
  hash256 hash;
  std::int64_t size = 0;
  outcome result = outcome::held;
};
DOVETAIL_FIELDS(block_outcome, hash, size, result)

struct block_outcomes {
  node_id node = 0;
  std::vector<block_outcome> outcomes;
};
DOVETAIL_FIELDS(block_outcomes, node, outcomes)

struct decode_blocks {
  batch_id batch;
  bool urgent = false;
  std::vector<arrived_block> blocks;
};
DOVETAIL_FIELDS(decode_blocks, batch, urgent, blocks)

struct rejection {
  hash256 hash;
  std::string reason;
};
DOVETAIL_FIELDS(rejection, hash, reason)

struct decoding_done {
  batch_id batch;
  std::vector<rejection> rejected;
};
DOVETAIL_FIELDS(decoding_done, batch, rejected)

}  // namespace dovetail::msg

#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "messages/chain/height_set.hpp"

namespace dovetail::simnode {

using duration = std::chrono::steady_clock::duration;
using time_point = std::chrono::steady_clock::time_point;

/// What a node that is still catching up does with `getheaders`.
enum class initial_sync { done, ignores_getheaders, answers_empty };

enum class fault {
  none,
  // These spoil every block served.
  bad_checksum,
  bad_merkle_root,
  /// The frame claims 4 GB, and zeros follow for as long as the peer reads.
  oversized_length,
  /// The block claims 2^40 transactions.
  oversized_count,
  /// Half the block, and then the connection closes.
  truncated_message,
  /// The last transaction twice, which leaves the merkle root alone if their number is odd.
  repeated_transactions,
  /// One byte every 100 ms.
  trickled_message,
  // These spoil every answer to `getheaders`.
  /// Always 2,000 more, linked to the top of the locator, of blocks that do not exist.
  endless_headers,
  unconnected_headers,
  oversized_header_count,
  // These fill the connection after the handshake with full `inv` messages of made-up ids.
  transaction_inv_flood,
  block_inv_flood,
  /// Every message carries another network's magic.
  wrong_magic,
};

/// How a node acts. Every field may change at any time.
struct behaviour {
  /// From a request to the start of its answer.
  duration latency{};
  /// Per connection; 0 is unlimited.
  std::int64_t bytes_per_second = 0;
  /// The time it takes to find each block: 1 s serves one block a second.
  duration block_interval{};

  /// Sends nothing at all, like a stopped process.
  bool frozen = false;
  /// Once this many blocks are served, stops at the next, and all later answers wait behind it.
  std::optional<std::int64_t> hang_after_blocks;
  /// Requests for these heights get no answer.
  std::set<block_height> withheld;

  /// Signals limited service, and disconnects when asked for a block over 290 below its tip.
  bool pruned = false;
  initial_sync syncing = initial_sync::done;

  /// With neither of these, a `mempool` request disconnects.
  bool bloom_service = true;
  bool mempool_permission = false;
  /// How long transaction announcements and the answer to `mempool` wait for the relay timer.
  /// Other answers overtake them.
  duration relay_delay{};
  /// Whether transactions of blocks that leave the chain go back to the mempool, unannounced.
  bool readmits_transactions = false;

  fault misbehaves = fault::none;
};

}  // namespace dovetail::simnode

#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "messages/chain/height_set.hpp"

namespace dovetail::simnode {

using duration = std::chrono::steady_clock::duration;
using time_point = std::chrono::steady_clock::time_point;
/// A node's connections count from 1.
using session_id = int;

/// What a node that is still catching up does with `getheaders` from a peer without the `download`
/// permission. It announces no blocks to anyone.
enum class initial_sync { done, ignores_getheaders, answers_empty };

/// How much of `maxuploadtarget` is used. It binds only peers without the `download` permission.
enum class upload_target {
  open,
  /// The rest is kept for new blocks: asking for one over a week older than the tip disconnects.
  no_old_blocks,
  /// Nothing is left, so `mempool` without permission disconnects too.
  spent,
};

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

/// What a node allows its peers, under the names of `whitebind`.
struct permissions {
  /// No request disconnects, and nothing waits for the relay timer. It implies `download`.
  bool noban = false;
  /// Headers during the initial sync, and old blocks past the upload target.
  bool download = false;
  bool mempool = false;
  /// Transactions are taken even under `blocks_only`.
  bool relay = false;
  /// A transaction that is sent again is relayed again, and no fee filter is sent. Implies `relay`.
  bool forcerelay = false;
  /// Sets the bloom bit.
  bool bloomfilter = false;
};

/// How a node acts. Every field may change at any time.
struct behaviour {
  /// For a tree of headers alone: makes the whole `block` message for a height.
  std::function<bytes(block_height)> makes_block;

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
  /// Blocks under this height are deleted, and requests for them get no answer.
  block_height first_on_disk = 0;
  /// As after `loadtxoutset`: blocks under this height are missing until it is set back to 0. Until
  /// then the node signals limited service, and it goes on doing so to the peers of that time.
  block_height snapshot_height = 0;
  /// As `whitelist=IP`, which gives `noban` and `mempool`, and `relay` unless `blocks_only` is set.
  bool whitelisted = false;
  /// Besides those.
  permissions granted;
  upload_target upload = upload_target::open;
  /// Further connections are accepted and closed at once.
  std::optional<std::size_t> connections_max;
  initial_sync syncing = initial_sync::done;

  /// Without this or the `mempool` permission, a `mempool` request disconnects, or is ignored under
  /// `noban`.
  bool bloom_service = true;
  /// A transaction from a peer disconnects, or on Bitcoin Cash is ignored.
  bool blocks_only = false;
  /// How long transaction announcements and the answer to `mempool` wait for the relay timer.
  /// Other answers overtake them.
  duration relay_delay{};
  /// Whether transactions of blocks that leave the chain go back to the mempool, unannounced.
  bool readmits_transactions = false;
  /// Whether a peer's transaction must pass `admission`, and none is served before it is announced.
  /// Otherwise it is taken as `node::add_transaction` takes it.
  bool judges_transactions = false;
  /// Whether it goes on serving an announced transaction that has left its mempool, as all nodes do
  /// but Bitcoin Core 26 and later.
  bool serves_after_eviction = false;
  std::string user_agent = "/simnode:1.0/";

  fault misbehaves = fault::none;

  /// With all that is implied.
  permissions permits() const {
    permissions all = granted;
    all.noban |= whitelisted;
    all.mempool |= whitelisted;
    all.download |= all.noban;
    all.relay |= all.forcerelay || (whitelisted && !blocks_only);
    return all;
  }
};

}  // namespace dovetail::simnode

#pragma once

// What has entered and left a node's mempool since a reader last looked.
//
// 1. Every entry of a transaction into any node's mempool gets the next number of one sequence,
//    even if another node already holds the transaction. Every departure gets a row of history.
// 2. A mempool can also be emptied without history. That is counted for each node.
// 3. Old numbers and old history are deleted. A reader that needs them is told, and starts over.

#include "messages/store_records.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

/// The latest entries that are remembered, for all nodes together.
inline constexpr std::int64_t logged_entries_max = 100'000;

struct mempool_mark {
  /// How often the node's mempool has been emptied without history. If this differs between two
  /// marks, the other two members do not tell all that happened.
  std::int64_t clearings = 0;
  /// The numbers of the last entry and of the last row of history, whichever node they concern.
  std::int64_t entered = 0;
  std::int64_t departed = 0;
  friend bool operator==(const mempool_mark&, const mempool_mark&) = default;
};

struct mempool_newcomer {
  /// As in `mempool_transaction`.
  std::int64_t id = 0;
  hash256 txid;
  std::string validated_at;
};

/// Nothing for a node that is forgotten, or in a file whose format is too old to keep marks.
std::optional<mempool_mark> read_mempool_mark(database& connection, node_id node);

// These two take the numbers above `after`, up to `through`, which the snapshot's mark must have
// reached. They return nothing if some of those are no longer remembered.

/// The node's entries that it still holds, oldest first.
std::optional<std::vector<mempool_newcomer>> entered_between(database& connection, node_id node,
                                                             std::int64_t after,
                                                             std::int64_t through);
/// The node's departures, oldest first. A transaction may have come back since.
std::optional<std::vector<hash256>> departed_between(database& connection, node_id node,
                                                     std::int64_t after, std::int64_t through);

// For the writer. An arrival's number is that of the last logged entry plus its position, so the
// log is written only when arrivals are folded, all of them and in order.

void log_entry(database& connection, node_id node, std::int64_t id);
void trim_mempool_log(database& connection);
void count_clearing(database& connection, node_id node);

}  // namespace dovetail::storage

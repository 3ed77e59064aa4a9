#pragma once

// Following each node's mempool.

#include "messages/protocol/common.hpp"

namespace dovetail::msg {

struct transactions_announced {
  node_id node = 0;
  std::vector<hash256> txids;
  /// A node serves a recent transaction only over a connection that it announced it on.
  bool on_second_connection = false;
};
DOVETAIL_FIELDS(transactions_announced, node, txids, on_second_connection)

/// Fetches `txids`, and with `list` has the node announce its whole mempool.
struct query_mempool {
  session_id session;
  request_id request;
  bool list = false;
  std::vector<hash256> txids;
};
DOVETAIL_FIELDS(query_mempool, session, request, list, txids)

struct mempool_answer {
  node_id node = 0;
  request_id request;
  /// The node has dealt with the whole query.
  bool last = false;
  std::vector<mempool_transaction> transactions;
};
DOVETAIL_FIELDS(mempool_answer, node, request, last, transactions)

/// Announces transactions to the node, so that it will ask for those that it lacks.
struct offer_transactions {
  session_id session;
  std::vector<hash256> txids;
};
DOVETAIL_FIELDS(offer_transactions, session, txids)

/// The node has asked for transactions, and so lacks them. They were offered to it, or are the
/// parents of a broadcast.
struct transactions_requested {
  node_id node = 0;
  std::vector<hash256> txids;
};
DOVETAIL_FIELDS(transactions_requested, node, txids)

struct write_mempool {
  mempool_change change;
};
DOVETAIL_FIELDS(write_mempool, change)

struct mempool_written {
  /// One entry for each `write_mempool` now committed.
  std::vector<node_id> writes;
  std::vector<mempool_departures> departures;
};
DOVETAIL_FIELDS(mempool_written, writes, departures)

struct load_mempool {
  node_id node = 0;
};
DOVETAIL_FIELDS(load_mempool, node)

struct mempool_loaded {
  node_id node = 0;
  std::vector<hash256> txids;
};
DOVETAIL_FIELDS(mempool_loaded, node, txids)

struct mempool_report {
  node_id node = 0;
  std::int64_t transactions = 0;
};
DOVETAIL_FIELDS(mempool_report, node, transactions)

/// A double-spend proof that the node announced, and that parses.
struct proof_received {
  node_id node = 0;
  shared_bytes raw;
};
DOVETAIL_FIELDS(proof_received, node, raw)

}  // namespace dovetail::msg

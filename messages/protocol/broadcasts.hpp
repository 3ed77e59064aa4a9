#pragma once

// Sending transactions to a node, and learning what became of them.

#include "messages/protocol/common.hpp"
#include "messages/verdict.hpp"

namespace dovetail::msg {

/// Any actor that accepts `broadcast_result` may ask. It gives up after `verdict_patience`.
struct broadcast_request {
  actor_id asker;
  request_id request;
  node_id node = 0;
  shared_bytes raw;
};
DOVETAIL_FIELDS(broadcast_request, asker, request, node, raw)

struct broadcast_result {
  request_id request;
  broadcast_outcome outcome;
};
DOVETAIL_FIELDS(broadcast_result, request, outcome)

/// Sends a child and its unconfirmed parents to be judged together, which only RPC can do. Any
/// actor that accepts `package_result` may ask. It gives up after `verdict_patience`.
struct package_request {
  /// Bitcoin Core's own limits: it allows a weight of 404,000, and no byte weighs less than 1.
  static constexpr std::size_t transactions_max = 25;
  static constexpr std::size_t bytes_max = 404'000;

  actor_id asker;
  request_id request;
  node_id node = 0;
  /// Parents first.
  std::vector<shared_bytes> transactions;
  /// The client's own cap, in satoshis per 1,000 virtual bytes. It can only lower the server's.
  std::optional<std::int64_t> max_fee_rate;
};
DOVETAIL_FIELDS(package_request, asker, request, node, transactions, max_fee_rate)

struct package_error {
  hash256 txid;
  /// Printable.
  std::string error;
};
DOVETAIL_FIELDS(package_error, txid, error)

struct package_result {
  request_id request;
  /// Why the node did not judge the transactions, or is not known to have. It is printable, and
  /// if it is set the fields below are not.
  std::string failure;
  /// The node's mempool holds them all.
  bool success = false;
  /// In the package's order.
  std::vector<package_error> errors;
  /// The result of `submitpackage`, as JSON text.
  std::string node_reply;
  /// The `failure` is the package's own fault, so sending it again would not help.
  bool is_refused = false;
};
DOVETAIL_FIELDS(package_result, request, failure, success, errors, node_reply, is_refused)

struct broadcast_transaction {
  request_id request;
  hash256 txid;
  shared_bytes raw;
};
DOVETAIL_FIELDS(broadcast_transaction, request, txid, raw)

/// What a node made of a transaction, by P2P or RPC.
enum class node_word {
  unsent,
  /// It has read the transaction and said nothing, which is also how it accepts one.
  silent,
  rejected,
  /// The connection ended before the node had dealt with it.
  hung_up,
  in_mempool,
  in_chain,
};
BOOST_DESCRIBE_ENUM(node_word, unsent, silent, rejected, hung_up, in_mempool, in_chain)

/// Only the first for a `broadcast_transaction` counts.
struct broadcast_answered {
  request_id request;
  node_word word = node_word::silent;
  /// Printable.
  std::string reason;
};
DOVETAIL_FIELDS(broadcast_answered, request, word, reason)

/// The node has announced a transaction since it was broadcast, or since a listing was asked for
/// on its account.
struct broadcast_announced {
  node_id node = 0;
  hash256 txid;
};
DOVETAIL_FIELDS(broadcast_announced, node, txid)

/// Asks the node for a transaction. There is no answer if the connection ends.
struct probe_transaction {
  request_id request;
  hash256 txid;
  /// First has it list its mempool, if that is allowed and it has not listed too much lately.
  bool list = false;
};
DOVETAIL_FIELDS(probe_transaction, request, txid, list)

/// Whether the node would have announced the transaction by now, had it taken it.
enum class promptness {
  unknown,
  /// It announced at once the last time that this could be seen.
  presumed,
  /// It has just listed its mempool.
  shown,
};
BOOST_DESCRIBE_ENUM(promptness, unknown, presumed, shown)

struct transaction_probed {
  request_id request;
  hash256 txid;
  /// Null unless the node served it. Some do for 15 minutes after it has left their mempool.
  shared_bytes served;
  promptness prompt = promptness::unknown;
  /// A listing was asked for, of a node that is known to give one, though perhaps on a timer.
  bool is_listed = false;
};
DOVETAIL_FIELDS(transaction_probed, request, txid, served, prompt, is_listed)

/// The node has shown that its mempool holds a transaction which it may never announce.
struct transaction_held {
  node_id node = 0;
  mempool_transaction transaction;
};
DOVETAIL_FIELDS(transaction_held, node, transaction)

/// How a node deals with transactions, by its own messages. This is sent early in each connection,
/// and again whenever the fee filter changes.
struct relay_terms {
  node_id node = 0;
  /// Satoshis per 1,000 bytes. A node sends none under `forcerelay` or `blocksonly`.
  std::optional<std::int64_t> fee_filter;
  /// False under `blocksonly`.
  bool takes_transactions = true;
  /// It stops serving a transaction as soon as that has left its mempool.
  bool serves_only_held = false;

  /// A node in its initial sync ignores transactions, and says so with an absurd filter.
  bool is_syncing() const { return fee_filter > 9'000'000; }
};
DOVETAIL_FIELDS(relay_terms, node, fee_filter, takes_transactions, serves_only_held)

/// The end of one call to a node's RPC port.
struct rpc_finished {
  node_id node = 0;
  /// Why no HTTP response came. It names neither the address nor the login.
  std::string failure;
  std::int32_t status = 0;
  opaque<const std::string> body;
  /// The failure came after the whole request was written, so the node may have acted on it.
  bool was_sent = false;
};
DOVETAIL_FIELDS(rpc_finished, node, failure, status, body, was_sent)

}  // namespace dovetail::msg

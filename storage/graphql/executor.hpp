#pragma once

#include "messages/graphql/limits.hpp"
#include "messages/graphql/operation.hpp"
#include "messages/store_records.hpp"
#include "messages/verdict.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail::graphql {

/// Thrown by a mutation once it has named all its transactions, if any still lacks its outcome.
/// Execute it again when they have them.
struct verdicts_pending {};

struct execution_options {
  /// Answer authchains and unspent filters even though blocks are missing.
  bool allow_partial = false;
  /// The outcome of sending a transaction that decodes to a node, if that is known yet.
  std::function<std::optional<broadcast_outcome>(node_id, shared_bytes)> send_transaction;
  std::size_t response_bytes = limits::response_bytes;
  query::deadline limit;
};

struct answer {
  /// The whole JSON response.
  std::string text;
  /// How much of it comes before any `extensions`.
  std::size_t data_bytes = 0;
  /// Blocks that are not saved could change it.
  bool partial = false;
  /// A digest of its warnings other than missing blocks, by which a subscription notices that they
  /// changed.
  std::string warnings;
  /// The commits that could change it.
  interest looked_at;
};

/// The response to an operation, read from one snapshot. A `_stream` subscription has its cursor
/// moved past the rows given, and its text is empty when there are none. Throws `error`.
answer execute(query::reader& source, operation& asked, const execution_options& options);

bool is_stream(const operation& asked);

}  // namespace dovetail::graphql

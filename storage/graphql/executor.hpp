#pragma once

#include "messages/graphql/limits.hpp"
#include "messages/graphql/operation.hpp"
#include "messages/store_records.hpp"
#include "storage/read/deadline.hpp"

namespace dovetail::graphql {

struct execution_options {
  /// Answer authchains and unspent filters even though blocks are missing.
  bool allow_partial = false;
  /// Takes a transaction that decodes for a node, or returns why it cannot.
  std::function<std::optional<std::string>(node_id, shared_bytes)> send_transaction;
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
  /// Differs between two answers if they warn of different things, missing blocks aside.
  std::string warnings;
  /// The commits that could change it.
  interest looked_at;
};

/// The response to an operation, read from one snapshot. A `_stream` subscription has its cursor
/// moved past the rows given, and its text is empty when there are none. Throws `error`.
answer execute(query::reader& source, operation& asked, const execution_options& options);

bool is_stream(const operation& asked);

}  // namespace dovetail::graphql

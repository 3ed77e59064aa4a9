#pragma once

#include <functional>
#include <string>

#include "messages/chain/network.hpp"

struct sqlite3;

namespace dovetail::query {

/// Takes a line for the user: that a query scans, or that its answer rests on a partial chain.
using notice_handler = std::function<void(const std::string&)>;

/// Rule M5: what becomes of a question about unspent outputs or authchains while blocks are
/// missing.
enum class partial_answers {
  /// For a program, which sees no notice. It may still say `SELECT allow_partial(1)`.
  refused,
  announced,
};

/// Adds the virtual tables and the functions to a connection, for as long as it is open.
/// `networks` are those that the address functions know besides the database's own.
void install_sql(sqlite3* connection, notice_handler notify, std::vector<network> networks,
                 partial_answers partial = partial_answers::refused);

}  // namespace dovetail::query

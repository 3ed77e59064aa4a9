#pragma once

#include <functional>
#include <string>

#include "messages/chain/network.hpp"

struct sqlite3;

namespace dovetail::query {

/// Takes a line for the user: that a query scans, or that its answer rests on a partial chain.
using notice_handler = std::function<void(const std::string&)>;

/// Is told, many times a second, how far a long scan has come.
using progress_handler =
    std::function<void(std::string_view stage, std::int64_t done, std::int64_t total)>;

/// Rule M5: what becomes of a question about a node's view while blocks are missing.
enum class partial_answers {
  /// For a program, which sees no notice. It may still say `SELECT allow_partial(1)`.
  refused,
  /// For a person. `unspent_output` and `authchain` answer with a notice. The tables that are made
  /// for totals, `chain_transaction` and `chain_output`, still refuse.
  announced,
  /// All of them answer with a notice.
  allowed,
};

/// Adds the virtual tables and the functions to a connection, for as long as it is open.
/// `networks` are those that the address functions know besides the database's own.
void install_sql(sqlite3* connection, notice_handler notify, std::vector<network> networks,
                 partial_answers partial = partial_answers::refused, progress_handler report = {});

}  // namespace dovetail::query

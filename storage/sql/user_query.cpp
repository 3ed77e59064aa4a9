#include "storage/sql/user_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "messages/chain/text.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::query {
namespace {

constexpr std::string_view read_only = "this command only reads: it runs SELECT statements";

bool only_reports(std::string_view pragma, bool has_argument) {
  static const std::set<std::string_view> reports{
      "table_info",    "table_xinfo", "table_list",      "index_list",      "index_info",
      "index_xinfo",   "quick_check", "integrity_check", "compile_options", "function_list",
      "database_list", "module_list", "page_count",      "freelist_count"};
  static const std::set<std::string_view> settings{"application_id", "user_version", "page_size",
                                                   "journal_mode", "data_version"};
  return reports.contains(pragma) || (!has_argument && settings.contains(pragma));
}

/// Refuses what SQLite counts as reading although it can reach other files or lift `query_only`.
int authorise(void*, int action, const char* first, const char* second, const char*, const char*) {
  if (action == SQLITE_PRAGMA) {
    return only_reports(to_lower(first), second != nullptr) ? SQLITE_OK : SQLITE_DENY;
  }
  const bool refused = action == SQLITE_ATTACH || action == SQLITE_DETACH ||
                       action == SQLITE_TRANSACTION || action == SQLITE_SAVEPOINT;
  return refused ? SQLITE_DENY : SQLITE_OK;
}

std::string explain_bad_sql(sqlite3* connection, std::string_view text, std::size_t start) {
  const std::string cause = sqlite3_errmsg(connection);
  std::string message = "bad SQL: " + printable(cause);
  if (const int offset = sqlite3_error_offset(connection); offset >= 0) {
    const std::string_view before = text.substr(0, start + offset);
    message += fmt::format(" (line {}, column {})", std::ranges::count(before, '\n') + 1,
                           before.size() - (before.rfind('\n') + 1) + 1);
  }
  const std::string lower = to_lower(cause);
  if (lower.starts_with("near \"transaction\"") || lower.starts_with("no such table")) {
    message +=
        "; the main tables are node, block, node_block, node_transaction, tx, block_transaction, "
        "input, output and unspent_output";
  }
  return message;
}

user_query::value column_value(sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_NULL) return {};
  if (type == SQLITE_INTEGER) return std::int64_t{sqlite3_column_int64(row, column)};
  if (type == SQLITE_FLOAT) return sqlite3_column_double(row, column);
  const auto* start = static_cast<const std::uint8_t*>(sqlite3_column_blob(row, column));
  const byte_view data{start, static_cast<std::size_t>(sqlite3_column_bytes(row, column))};
  if (type == SQLITE_TEXT) return as_text(data);
  return data;
}

}  // namespace

user_query::user_query(const std::filesystem::path& file, const std::string& text,
                       notice_handler notify, std::vector<network> networks)
    : connection_{file}, notify_{std::move(notify)} {
  if (text.size() > text_bytes_max) {
    throw bad_question{fmt::format("the query is longer than {} bytes", text_bytes_max)};
  }
  if (text.find('\0') != std::string::npos) {
    throw bad_question{"the query contains a NUL byte: save it as UTF-8"};
  }
  install_sql(connection_.handle(), notify_, std::move(networks), partial_answers::announced);
  sqlite3_set_authorizer(connection_.handle(), authorise, nullptr);

  const char* rest = text.c_str();
  statement_ = compile(text, rest);
  if (!statement_) throw bad_question{"the query is empty"};
  if (sqlite3_stmt_readonly(statement_.get()) == 0) throw bad_question{std::string{read_only}};
  if (compile(text, rest)) throw bad_question{"give one statement at a time"};
  if (sqlite3_bind_parameter_count(statement_.get()) > 0) {
    throw bad_question{"the query has a parameter, which would be NULL: write its value instead"};
  }

  std::set<std::string> taken;
  for (int column = 0; column < sqlite3_column_count(statement_.get()); ++column) {
    const char* given = sqlite3_column_name(statement_.get(), column);
    std::string name = given;
    for (int repeat = 1; !taken.insert(name).second; ++repeat) {
      name = fmt::format("{}:{}", given, repeat);
    }
    columns_.push_back(std::move(name));
  }
}

user_query::compiled user_query::compile(const std::string& text, const char*& rest) {
  const std::size_t start = rest - text.c_str();
  sqlite3_stmt* result = nullptr;
  const int code = sqlite3_prepare_v2(connection_.handle(), rest, -1, &result, &rest);
  if (code == SQLITE_AUTH) throw bad_question{std::string{read_only}};
  if ((code & 0xff) == SQLITE_ERROR) {
    throw bad_question{explain_bad_sql(connection_.handle(), text, start)};
  }
  if (code != SQLITE_OK) connection_.fail(code);
  return {result, sqlite3_finalize};
}

const std::vector<user_query::value>* user_query::next() {
  const int code = sqlite3_step(statement_.get());
  if (code == SQLITE_DONE) {
    report_plain_scans();
    return nullptr;
  }
  if (code == SQLITE_CONSTRAINT_VTAB) throw bad_question{sqlite3_errmsg(connection_.handle())};
  if (code == SQLITE_ERROR) {
    std::string cause = printable(sqlite3_errmsg(connection_.handle()));
    if (cause == "integer overflow") cause += ": sum() ends at 2^63 - 1, but exact_sum() does not";
    throw storage::error{storage::fault::other, cause};
  }
  if (code != SQLITE_ROW) connection_.fail(code);
  row_.resize(columns_.size());
  for (std::size_t column = 0; column < row_.size(); ++column) {
    row_[column] = column_value(statement_.get(), static_cast<int>(column));
  }
  return &row_;
}

void user_query::report_plain_scans() {
  constexpr int rows_worth_a_notice = 100'000;
  const int rows = sqlite3_stmt_status(statement_.get(), SQLITE_STMTSTATUS_FULLSCAN_STEP, 0);
  if (rows < rows_worth_a_notice) return;
  notify_(
      fmt::format("this query scanned {} rows of plain tables; the index finds a block by "
                  "height, or by hash with internal_id = block_id(x'...')",
                  rows));
}

void user_query::interrupt() { sqlite3_interrupt(connection_.handle()); }

}  // namespace dovetail::query

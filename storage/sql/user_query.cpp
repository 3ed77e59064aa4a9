#include "storage/sql/user_query.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <set>

#include "messages/chain/text.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::query {
namespace {

/// Without what editors add: a byte order mark, and line ends that SQLite's comments run past.
std::string plain_script(std::string text) {
  if (text.size() > user_query::text_bytes_max) {
    throw bad_question{
        fmt::format("the query is longer than {} bytes", user_query::text_bytes_max)};
  }
  if (text.find('\0') != std::string::npos) {
    throw bad_question{"the query contains a NUL byte, as UTF-16 does: save it as UTF-8"};
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  boost::replace_all(text, "\r\n", "\n");
  return text;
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
        "; the main tables are chain_transaction, chain_output, unspent_output, node, block, "
        "node_block, node_transaction, tx, block_transaction, input and output";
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

int bind_parameter(sqlite3_stmt* target, int index, const query_options::parameter& value) {
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    return sqlite3_bind_int64(target, index, *integer);
  }
  if (const auto* real = std::get_if<double>(&value)) {
    return sqlite3_bind_double(target, index, *real);
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return sqlite3_bind_text64(target, index, text->c_str(), text->size(), SQLITE_STATIC,
                               SQLITE_UTF8);
  }
  const auto* data = std::get_if<bytes>(&value);
  if (data == nullptr) return sqlite3_bind_null(target, index);
  if (data->empty()) return sqlite3_bind_zeroblob(target, index, 0);
  return sqlite3_bind_blob64(target, index, data->data(), data->size(), SQLITE_STATIC);
}

}  // namespace

user_query::user_query(const std::filesystem::path& file, std::string text, query_options options)
    : text_{plain_script(std::move(text))}, options_{std::move(options)}, connection_{file} {
  install_sql(connection_.handle(), options_.notify, options_.networks,
              options_.allows_partial ? partial_answers::allowed : partial_answers::announced,
              options_.report);
}

bool user_query::next_result() {
  while (compile_next()) {
    bind_parameters();
    name_columns();
    if (!columns_.empty()) return has_given_result_ = true;
    next();
  }
  finish();
  return false;
}

void user_query::finish() {
  if (!has_given_result_) {
    throw bad_question{"the query is empty, or has no SELECT to give its result"};
  }
  for (const auto& [name, given] : options_.parameters) {
    if (!used_parameters_.contains(name)) {
      options_.notify(fmt::format("the query has no parameter :{}", name));
    }
  }
}

bool user_query::compile_next() {
  statement_.reset();
  // SQLite forgets an interruption once no statement is running.
  if (is_interrupted_) connection_.fail(SQLITE_INTERRUPT);
  const char* rest = nullptr;
  sqlite3_stmt* compiled = nullptr;
  const int code =
      sqlite3_prepare_v2(connection_.handle(), text_.c_str() + position_, -1, &compiled, &rest);
  statement_ = {compiled, sqlite3_finalize};
  if ((code & 0xff) == SQLITE_AUTH) throw bad_question{guard_.refusal()};
  if ((code & 0xff) == SQLITE_ERROR) {
    throw bad_question{explain_bad_sql(connection_.handle(), text_, position_)};
  }
  if (code != SQLITE_OK) connection_.fail(code);
  position_ = rest - text_.c_str();
  return compiled != nullptr;
}

void user_query::bind_parameters() {
  for (int index = 1; index <= sqlite3_bind_parameter_count(statement_.get()); ++index) {
    const char* written = sqlite3_bind_parameter_name(statement_.get(), index);
    if (written == nullptr || *written == '?') {
      throw bad_question{
          "a parameter needs a name: write :NAME for ?, and give --param NAME=VALUE"};
    }
    const auto given = options_.parameters.find(written + 1);
    if (given == options_.parameters.end()) {
      throw bad_question{fmt::format("the parameter {} has no value: give --param {}=VALUE",
                                     printable(written), printable(written + 1))};
    }
    used_parameters_.insert(given->first);
    if (const int code = bind_parameter(statement_.get(), index, given->second)) {
      connection_.fail(code);
    }
  }
}

void user_query::name_columns() {
  columns_.clear();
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

const std::vector<user_query::value>* user_query::next() {
  const int code = sqlite3_step(statement_.get());
  if (code == SQLITE_DONE) {
    report_plain_scans();
    return nullptr;
  }
  if (code == SQLITE_CONSTRAINT_VTAB) throw bad_question{sqlite3_errmsg(connection_.handle())};
  if (code == SQLITE_ERROR || code == SQLITE_MISMATCH || (code & 0xff) == SQLITE_CONSTRAINT) {
    std::string cause = printable(sqlite3_errmsg(connection_.handle()));
    if (cause == "integer overflow") cause += ": sum() ends at 2^63 - 1, but exact_sum() does not";
    throw storage::error{storage::fault::other, cause};
  }
  if (code == SQLITE_FULL) {
    throw storage::error{storage::fault::disk_full,
                         "no room for the query's temporary files: TMPDIR names their folder"};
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
  // Scanning a temporary table is the usual way to read it.
  if (rows < rows_worth_a_notice || guard_.has_temporary_tables()) return;
  options_.notify(
      fmt::format("this query scanned {} rows of plain tables; the index finds a block by "
                  "height, or by hash with internal_id = block_id(x'...')",
                  rows));
}

void user_query::interrupt() {
  is_interrupted_ = true;
  sqlite3_interrupt(connection_.handle());
}

}  // namespace dovetail::query

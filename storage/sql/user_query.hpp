#pragma once

#include <atomic>
#include <map>
#include <variant>

#include "storage/sql/install.hpp"
#include "storage/sql/statement_guard.hpp"

namespace dovetail::query {

struct query_options {
  using parameter = std::variant<std::monostate, std::int64_t, double, std::string, bytes>;

  /// By name, without the `:`, `@` or `$` that the query puts before it.
  std::map<std::string, parameter> parameters;
  std::vector<network> networks;
  bool allows_partial = false;
  notice_handler notify = [](const std::string&) {};
  progress_handler report;
};

/// The SQL statements that a user wrote, run in turn so that they can change nothing in the store.
///
///     while (query.next_result()) while (const auto* row = query.next()) use(*row);
class user_query {
public:
  /// Views last until the next row.
  using value = std::variant<std::monostate, std::int64_t, double, std::string_view, byte_view>;
  static constexpr std::size_t text_bytes_max = 16'000'000;

  user_query(const std::filesystem::path& file, std::string text, query_options options);

  /// Runs statements up to the next one that has columns. False if none is left. Throws
  /// `bad_question` for one that does not compile or would write, and if none has columns.
  bool next_result();
  /// Made distinct, where they are not, with ":1", ":2" and so on.
  const std::vector<std::string>& columns() const { return columns_; }
  /// Null after the last row. Throws `storage::error`.
  const std::vector<value>* next();
  /// Makes a running statement throw, or else the next one. Safe in a signal handler and from any
  /// thread.
  void interrupt();

private:
  bool compile_next();
  void bind_parameters();
  void name_columns();
  void report_plain_scans();
  void finish();

  std::string text_;
  query_options options_;
  storage::database connection_;
  statement_guard guard_{connection_};
  /// Where in `text_` the next statement starts.
  std::size_t position_ = 0;
  std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> statement_{nullptr, nullptr};
  bool has_given_result_ = false;
  std::atomic<bool> is_interrupted_ = false;
  std::set<std::string> used_parameters_;
  std::vector<std::string> columns_;
  std::vector<value> row_;
};

}  // namespace dovetail::query

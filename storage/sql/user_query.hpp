#pragma once

#include <variant>

#include "storage/core/database.hpp"
#include "storage/sql/install.hpp"

namespace dovetail::query {

/// One SQL statement that a user wrote, run so that it can change nothing.
class user_query {
public:
  /// Views last until the next row.
  using value = std::variant<std::monostate, std::int64_t, double, std::string_view, byte_view>;
  static constexpr std::size_t text_bytes_max = 16'000'000;

  /// Throws `bad_question` for anything but one statement that compiles and only reads.
  user_query(const std::filesystem::path& file, const std::string& text, notice_handler notify,
             std::vector<network> networks);

  /// Made distinct, where they are not, with ":1", ":2" and so on.
  const std::vector<std::string>& columns() const { return columns_; }
  /// Null after the last row. Throws `storage::error`.
  const std::vector<value>* next();
  /// Makes a running `next` throw. Safe in a signal handler and from any thread.
  void interrupt();

private:
  using compiled = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  compiled compile(const std::string& text, const char*& rest);
  void report_plain_scans();

  storage::database connection_;
  notice_handler notify_;
  compiled statement_{nullptr, nullptr};
  std::vector<std::string> columns_;
  std::vector<value> row_;
};

}  // namespace dovetail::query

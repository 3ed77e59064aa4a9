#pragma once

#include <set>

#include "storage/core/database.hpp"

namespace dovetail::query {

/// While it lives, a connection compiles only statements that read, or that change nothing but its
/// temporary tables. They all see one state of the store, in a transaction that is never committed.
class statement_guard {
public:
  explicit statement_guard(storage::database& connection);
  statement_guard(const statement_guard&) = delete;
  statement_guard& operator=(const statement_guard&) = delete;
  ~statement_guard();

  /// Why a statement was last refused.
  std::string refusal() const;
  bool has_temporary_tables() const { return has_temporary_tables_; }

private:
  int judge(int action, std::string_view first, const char* second, std::string_view schema);

  storage::database& connection_;
  /// A temporary table of one of these names would take its place in Dovetail's own reads.
  std::set<std::string> stored_names_;
  std::optional<std::string> taken_name_;
  bool has_temporary_tables_ = false;
};

}  // namespace dovetail::query

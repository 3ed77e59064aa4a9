#pragma once

#include "storage/core/sqlite.hpp"
#include "storage/sql/table.hpp"

namespace dovetail::query {

/// The operator by which SQLite offers `has_prefix(column, ...)` to a table.
inline constexpr int has_prefix_operator = SQLITE_INDEX_CONSTRAINT_FUNCTION;

/// Chooses among the conditions that SQLite offers, and reports the plan and its cost there.
/// Returns an SQLite result code.
int plan_query(const table_definition& table, sqlite3_index_info& offer);

/// Reads the values for a plan that `plan_query` made.
conditions read_conditions(int flags, const char* plan, sqlite3_value** values,
                           const notice_handler& notify);

byte_view blob_of(sqlite3_value* value);
std::string_view text_of(sqlite3_value* value);

}  // namespace dovetail::query

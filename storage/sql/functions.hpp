#pragma once

#include "storage/core/sqlite.hpp"
#include "storage/sql/install.hpp"

namespace dovetail::query {

/// Adds the SQL functions for addresses and scripts. Returns an SQLite result code.
int install_functions(sqlite3* connection, std::vector<network> networks);

/// `has_prefix(blob, prefix)`, which the tables also claim in order to answer it from the index.
void has_prefix_function(sqlite3_context* context, int count, sqlite3_value** values);

}  // namespace dovetail::query

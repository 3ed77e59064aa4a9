#pragma once

struct sqlite3;

namespace dovetail::query {

/// Adds `median` and `percentile`, with the meaning that SQLite's own extension gives them. Returns
/// SQLite's result code.
int install_percentiles(sqlite3* connection);

}  // namespace dovetail::query

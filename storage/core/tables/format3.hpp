#pragma once

namespace dovetail::storage::tables {

/// What format 3 adds. None of it reads or rewrites a row.
inline constexpr const char* format3 = R"sql(
ALTER TABLE node_condition ADD COLUMN has_caught_up INTEGER NOT NULL DEFAULT 0;

CREATE TABLE mempool_clearing(
  node_internal_id INTEGER PRIMARY KEY,
  count INTEGER NOT NULL);
CREATE TABLE mempool_log(
  sequence INTEGER PRIMARY KEY,
  node_internal_id INTEGER NOT NULL,
  transaction_id INTEGER NOT NULL);
)sql";

}  // namespace dovetail::storage::tables

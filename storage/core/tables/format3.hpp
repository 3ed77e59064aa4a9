#pragma once

namespace dovetail::storage::tables {

/// What format 3 adds. None of it rewrites a row.
inline constexpr const char* format3 = R"sql(
ALTER TABLE node_condition ADD COLUMN has_caught_up INTEGER NOT NULL DEFAULT 0;

ALTER TABLE block_extent ADD COLUMN is_compressed INTEGER;
CREATE TABLE block_compression(
  due_below INTEGER NOT NULL);
INSERT INTO block_compression SELECT next_transaction FROM store WHERE next_transaction > 1;

CREATE TABLE mempool_clearing(
  node_internal_id INTEGER PRIMARY KEY,
  count INTEGER NOT NULL);
CREATE TABLE mempool_log(
  sequence INTEGER PRIMARY KEY,
  node_internal_id INTEGER NOT NULL,
  transaction_id INTEGER NOT NULL);
)sql";

}  // namespace dovetail::storage::tables

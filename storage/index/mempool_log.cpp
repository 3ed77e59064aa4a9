#include "storage/index/mempool_log.hpp"

#include <unordered_set>

namespace dovetail::storage {
namespace {

std::int64_t last_logged(database& connection) {
  return connection.integer("SELECT max(sequence) FROM mempool_log").value_or(0);
}

}  // namespace

std::optional<mempool_mark> read_mempool_mark(database& connection, node_id node) {
  const read_transaction snapshot{connection};
  if (connection.format() < 3) return {};
  auto row = connection.query(
      "SELECT (SELECT count FROM mempool_clearing WHERE node_internal_id = ?1),"
      " (SELECT max(position) FROM mempool_arrival),"
      " (SELECT seq FROM sqlite_sequence WHERE name = 'node_transaction_history')"
      " FROM node WHERE internal_id = ?1",
      node);
  if (!row.step()) return {};
  return mempool_mark{row.integer(0), last_logged(connection) + row.integer(1), row.integer(2)};
}

std::optional<std::vector<mempool_newcomer>> entered_between(database& connection, node_id node,
                                                             std::int64_t after,
                                                             std::int64_t through) {
  const read_transaction snapshot{connection};
  const std::int64_t logged = last_logged(connection);
  std::vector<mempool_newcomer> found;
  // One that left and came back while another node held it is logged twice under one id.
  std::unordered_set<std::int64_t> seen;
  const auto take = [&](const statement& row) {
    if (!row.is_null(1) && seen.insert(row.integer(0)).second) {
      found.push_back({row.integer(0), row.hash(1), std::string{row.text(2)}});
    }
  };
  std::int64_t missing = through - after;
  for (auto row = connection.query(
           "SELECT log.transaction_id, hash, validated_at FROM mempool_log AS log"
           " LEFT JOIN mempool_entry AS held ON log.node_internal_id = ?1"
           "  AND held.node_internal_id = ?1 AND held.transaction_id = log.transaction_id"
           " LEFT JOIN mempool_transaction ON id = held.transaction_id"
           " WHERE sequence > ?2 AND sequence <= ?3 ORDER BY sequence",
           node, after, through);
       row.step(); --missing) {
    take(row);
  }
  for (auto row = connection.query(
           "SELECT transaction_id, iif(node_internal_id = ?, hash, NULL), validated_at"
           " FROM mempool_arrival WHERE position > ? AND position <= ? ORDER BY position",
           node, after - logged, through - logged);
       row.step(); --missing) {
    take(row);
  }
  return missing == 0 ? std::optional{std::move(found)} : std::nullopt;
}

std::optional<std::vector<hash256>> departed_between(database& connection, node_id node,
                                                     std::int64_t after, std::int64_t through) {
  std::vector<hash256> txids;
  std::int64_t missing = through - after;
  for (auto row = connection.query(
           "SELECT node_internal_id, transaction_hash FROM node_transaction_history"
           " WHERE internal_id > ? AND internal_id <= ? ORDER BY internal_id",
           after, through);
       row.step(); --missing) {
    if (row.integer(0) == node) txids.push_back(row.hash(1));
  }
  return missing == 0 ? std::optional{std::move(txids)} : std::nullopt;
}

void log_entry(database& connection, node_id node, std::int64_t id) {
  connection.run("INSERT INTO mempool_log VALUES(NULL, ?, ?)", node, id);
}

void trim_mempool_log(database& connection) {
  connection.run("DELETE FROM mempool_log WHERE sequence <= ?",
                 last_logged(connection) - logged_entries_max);
}

void count_clearing(database& connection, node_id node) {
  connection.run(
      "INSERT INTO mempool_clearing VALUES(?, 1) ON CONFLICT DO UPDATE SET count = count + 1",
      node);
}

}  // namespace dovetail::storage

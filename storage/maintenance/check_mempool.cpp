#include <fmt/format.h>

#include "storage/index/index_reader.hpp"
#include "storage/index/mempool_log.hpp"
#include "storage/index/mempool_rows.hpp"
#include "storage/maintenance/checks.hpp"

namespace dovetail::storage {
namespace {

/// Damage that `check` meets is a finding, which emptying the mempools mends.
void note_damage(damage_report& report, const std::function<void()>& check) {
  try {
    check();
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    report.note(problem.what());
  }
}

/// Returns how many keys it has.
std::int64_t check_folded_transaction(database& connection, const statement& row, int key_bits) {
  const transaction_view tx = parse_stored(connection, checked_transaction(connection, row));
  const auto keys = mempool_keys(tx, row.hash(1), row.integer(0), key_bits);
  for (const auto& [key, kind, id] : keys) {
    if (!connection.integer(
            "SELECT 1 FROM (SELECT * FROM mempool_key UNION ALL SELECT * FROM mempool_new_key)"
            " WHERE key = ? AND kind = ? AND transaction_id = ?",
            mempool_key(key), static_cast<int>(kind), id)) {
      connection.damaged(
          fmt::format("mempool transaction {}: an index key is missing", row.hash(1).hex()));
    }
  }
  return std::ssize(keys);
}

/// Those of departed transactions too, since look-ups pass over them.
void check_keys(database& connection) {
  auto row = connection.query("SELECT * FROM mempool_key UNION ALL SELECT * FROM mempool_new_key");
  while (row.step()) checked_key(connection, row);
}

void check_entries(database& connection) {
  for (auto row = connection.query("SELECT * FROM mempool_entry"); row.step();) {
    checked_entry(connection, row);
  }
  if (connection.integer(
          "SELECT transaction_id FROM mempool_entry EXCEPT SELECT id FROM mempool_transaction") ||
      connection.integer(
          "SELECT id FROM mempool_transaction EXCEPT SELECT transaction_id FROM mempool_entry")) {
    connection.damaged("the nodes' mempools and the stored mempool transactions differ");
  }
}

/// Returns how many keys they have.
std::int64_t check_arrivals(database& connection) {
  std::vector<unmined_key> keys;
  std::set<std::int64_t> with_bytes;
  for_each_arrival(connection, [&](const arrival_row& row) {
    unpack_keys(row, keys);
    if (row.has_bytes) {
      arrived_transaction(connection, row.position);
      with_bytes.insert(row.id);
    } else if (!with_bytes.contains(row.id)) {
      folded_transaction(connection, row.id);
    }
    if (!connection.integer("SELECT 1 FROM node WHERE internal_id = ?", row.node)) {
      connection.damaged("a mempool arrival has no node");
    }
  });
  return std::ssize(keys);
}

}  // namespace

void check_mempool(database& connection, damage_report& report) {
  const int key_bits = stored_key_bits(connection);
  for (auto row = connection.query("SELECT * FROM mempool_transaction"); row.step();) {
    note_damage(report, [&] {
      report.keys_checked += check_folded_transaction(connection, row, key_bits);
    });
  }
  note_damage(report, [&] { check_keys(connection); });
  note_damage(report, [&] { check_entries(connection); });
  note_damage(report, [&] { report.keys_checked += check_arrivals(connection); });
}

// Nodes send their mempools again on connecting. The arrivals' ids must not be given again, and are
// counted because they may be what is damaged.
void clear_mempools(database& connection) {
  connection.execute(R"sql(
    INSERT INTO sqlite_sequence SELECT 'mempool_transaction', 0
      WHERE NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'mempool_transaction');
    UPDATE sqlite_sequence SET seq = seq + (SELECT count(*) FROM mempool_arrival)
      WHERE name = 'mempool_transaction';
    DELETE FROM double_spend_proof;
    DELETE FROM mempool_arrival;
    DELETE FROM mempool_entry;
    DELETE FROM mempool_key;
    DELETE FROM mempool_new_key;
    DELETE FROM mempool_transaction;
  )sql");
  for (auto node = connection.query("SELECT internal_id FROM node"); node.step();) {
    count_clearing(connection, static_cast<node_id>(node.integer(0)));
  }
}

}  // namespace dovetail::storage

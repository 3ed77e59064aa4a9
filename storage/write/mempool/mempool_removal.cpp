#include "storage/write/mempool/mempool_removal.hpp"

#include <fmt/format.h>

namespace dovetail::storage {
namespace {

std::string json_list(const std::vector<std::int64_t>& ids) {
  return fmt::format("[{}]", fmt::join(ids, ","));
}

}  // namespace

std::optional<mempool_standing> standing_of(database& connection, node_id node,
                                            const hash256& txid) {
  auto holder = connection.query(
      "SELECT id, node_internal_id FROM mempool_transaction CROSS JOIN node_chain"
      " CROSS JOIN mempool_entry USING(node_internal_id) WHERE hash = ? AND transaction_id = id",
      txid);
  if (!holder.step()) return std::nullopt;
  mempool_standing standing{holder.integer(0)};
  do {
    (holder.integer(1) == node ? standing.held : standing.held_by_others) = true;
  } while (holder.step());
  return standing;
}

bool mempool_removal::add(const mempool_standing& leaving) {
  return waiting_.emplace(leaving.id, leaving.held_by_others).second;
}

void mempool_removal::flush() {
  if (waiting_.empty()) return;
  std::vector<std::int64_t> all;
  std::vector<std::int64_t> unheld;
  for (const auto& [id, bytes_stay] : std::exchange(waiting_, {})) {
    all.push_back(id);
    if (!bytes_stay) unheld.push_back(id);
  }
  const std::string ids = json_list(all);
  // Without OR FAIL, SQLite would copy each page that this touches into a statement journal.
  {
    auto history = connection_.query(
        "INSERT OR FAIL INTO node_transaction_history"
        " SELECT NULL, ?1, hash, validated_at, ?2, ?3, ?5, iif(?5 IS NULL, NULL, raw)"
        " FROM json_each(?4) CROSS JOIN mempool_entry CROSS JOIN mempool_transaction AS stored"
        " WHERE node_internal_id = ?1 AND transaction_id = value AND stored.id = value",
        node_, now_, std::string_view{boost::describe::enum_to_string(reason_, "")}, ids);
    if (rival_) history.bind(5, *rival_);
    history.step();
  }
  connection_.run(
      "DELETE FROM mempool_entry"
      " WHERE node_internal_id = ? AND transaction_id IN (SELECT value FROM json_each(?))",
      node_, ids);
  connection_.run("DELETE FROM mempool_transaction WHERE id IN (SELECT value FROM json_each(?))",
                  json_list(unheld));
}

// Rows are in order of removal, so only the first few need a look.

void expire_history(database& connection, std::string_view cutoff, std::int64_t rows) {
  connection.run(
      "DELETE FROM node_transaction_history WHERE removed_at < ? AND internal_id IN"
      " (SELECT internal_id FROM node_transaction_history ORDER BY 1 LIMIT ?)",
      cutoff, rows);
}

bool has_expired_history(database& connection, std::string_view cutoff) {
  return connection.integer(
             "SELECT removed_at < ? FROM node_transaction_history ORDER BY internal_id", cutoff) ==
         1;
}

}  // namespace dovetail::storage

#include "storage/write/mempool/mempool_key_writer.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/index/mempool_rows.hpp"
#include "storage/write/row_inserter.hpp"

namespace dovetail::storage {
namespace {

/// Upkeep leaves this many steps' worth of new keys, so that those it moves lie close together.
constexpr std::int64_t new_key_steps_kept = 10;
/// Sweeping this many keys for each one retired keeps the retired to about a sixth of the table.
constexpr std::int64_t swept_per_retired = 3;

constexpr std::array<std::int64_t, 3> before_all_keys{INT64_MIN, 0, 0};
constexpr std::array<std::int64_t, 3> after_all_keys{INT64_MAX, INT64_MAX, 0};

constexpr std::string_view in_step =
    "(key, kind, transaction_id) > (?1, ?2, ?3) AND (key, kind, transaction_id) <= (?4, ?5, ?6)";
/// Asks the entries, which are far smaller than the transactions.
constexpr std::string_view key_is_live =
    "EXISTS (SELECT 1 FROM node_chain CROSS JOIN mempool_entry USING(node_internal_id)"
    " WHERE mempool_entry.transaction_id = keys.transaction_id)";

}  // namespace

mempool_key_writer::mempool_key_writer(database& connection, std::int64_t step_rows)
    : connection_{connection},
      step_rows_{step_rows},
      new_keys_{connection.integer("SELECT count(*) FROM mempool_new_key").value_or(0)},
      moved_keys_{connection.integer("SELECT count(*) FROM mempool_key").value_or(0)},
      moved_to_{before_all_keys},
      swept_to_{before_all_keys} {}

void mempool_key_writer::add(std::vector<unmined_key> keys) {
  std::ranges::sort(keys);
  row_inserter rows{connection_, "INSERT OR FAIL INTO mempool_new_key", 4};
  for (const unmined_key& each : keys) {
    rows.add(mempool_key(each.key), static_cast<std::int64_t>(each.kind), each.id,
             std::int64_t{key_checksum(each)});
  }
  rows.flush();
  new_keys_ += std::ssize(keys);
}

void mempool_key_writer::retire(const transaction_view& tx) {
  // What was retired before this run is unknown, so the first departure has everything swept.
  if (!std::exchange(has_retired_, true)) rows_to_sweep_ = moved_keys_;
  rows_to_sweep_ += swept_per_retired * (std::ssize(tx.inputs()) + 2 * std::ssize(tx.outputs()));
}

std::vector<std::uint64_t> mempool_key_writer::spends() {
  std::vector<std::uint64_t> keys;
  auto row = connection_.query(
      "SELECT key FROM mempool_key WHERE kind = ?1 UNION ALL"
      " SELECT key FROM mempool_new_key WHERE kind = ?1",
      static_cast<int>(key_kind::spend));
  while (row.step()) keys.push_back(from_mempool_key(row.integer(0)));
  return keys;
}

bool mempool_key_writer::needs_tidying() const {
  return new_keys_ > new_key_steps_kept * step_rows_ || rows_to_sweep_ >= step_rows_;
}

bool mempool_key_writer::in_debt() const {
  return new_keys_ > (new_key_steps_kept + 2) * step_rows_;
}

void mempool_key_writer::tidy() {
  if (new_keys_ > new_key_steps_kept * step_rows_) return move_new_keys();
  sweep();
}

mempool_key_writer::position mempool_key_writer::step_end(std::string_view table,
                                                          const position& from) {
  auto row = connection_.query(fmt::format("SELECT * FROM {} WHERE (key, kind, transaction_id) > "
                                           "(?, ?, ?) ORDER BY 1, 2, 3 LIMIT 1 OFFSET ?",
                                           table),
                               from[0], from[1], from[2], step_rows_ - 1);
  return row.step() ? position{row.integer(0), row.integer(1), row.integer(2)} : after_all_keys;
}

void mempool_key_writer::move_new_keys() {
  const position from = moved_to_;
  const position to = step_end("mempool_new_key", from);
  const auto run = [&](const std::string& sql) {
    return connection_.run(sql, from[0], from[1], from[2], to[0], to[1], to[2]);
  };
  moved_keys_ += run(fmt::format(
      "INSERT OR IGNORE INTO mempool_key SELECT * FROM mempool_new_key AS keys WHERE {} AND {}",
      in_step, key_is_live));
  new_keys_ -= run(fmt::format("DELETE FROM mempool_new_key WHERE {}", in_step));
  moved_to_ = to == after_all_keys ? before_all_keys : to;
  if (to == after_all_keys)
    new_keys_ = connection_.integer("SELECT count(*) FROM mempool_new_key").value_or(0);
}

void mempool_key_writer::sweep() {
  const std::int64_t lap_rows = moved_keys_ + step_rows_;
  const position from = swept_to_;
  const position to = step_end("mempool_key", from);
  moved_keys_ -= connection_.run(
      fmt::format("DELETE FROM mempool_key AS keys WHERE {} AND NOT {}", in_step, key_is_live),
      from[0], from[1], from[2], to[0], to[1], to[2]);
  swept_to_ = to == after_all_keys ? before_all_keys : to;
  // A second lap would find nothing.
  rows_to_sweep_ = std::max<std::int64_t>(std::min(rows_to_sweep_, lap_rows) - step_rows_, 0);
}

}  // namespace dovetail::storage

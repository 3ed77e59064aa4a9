#include <fmt/format.h>

#include "storage/core/disk_space.hpp"
#include "storage/maintenance/block_rescue.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/write/block_writer.hpp"

namespace dovetail::storage {
namespace {

// Nothing here trusts a damaged row: what is left over afterwards is worked out from what stays.

std::vector<loose_piece> stored_pieces(database& connection, transaction_number first) {
  std::vector<loose_piece> pieces;
  auto row = connection.query("SELECT id, data FROM block_piece WHERE id >= ? AND id < ?",
                              piece_id(first, 0), piece_id(first + 1, 0));
  while (row.step()) pieces.push_back({row.integer(0), to_bytes(row.blob(1))});
  return pieces;
}

void free_body(database& connection, transaction_number first) {
  connection.run("INSERT OR IGNORE INTO block_debris VALUES(?)", first);
  sweep_debris(connection, INT64_MAX);
}

/// Leaves the pieces of those blocks, which then belong to none.
void drop_bad_rows(database& connection, const damage_report& report) {
  // A block was deleted on purpose only if all three tables say so.
  connection.execute(R"sql(
    DELETE FROM block_debris WHERE first_transaction IN (SELECT first_transaction FROM block_extent)
      OR NOT EXISTS (SELECT 1 FROM deleted_range AS gone WHERE block_debris.first_transaction
                     BETWEEN gone.first_transaction AND gone.last_transaction);
  )sql");
  sweep_debris(connection, INT64_MAX);
  for (const transaction_number first : report.bad_extents) {
    connection.run("DELETE FROM block_extent WHERE first_transaction = ?", first);
  }
  connection.execute(R"sql(
    DELETE FROM block WHERE NOT EXISTS (SELECT 1 FROM block_extent AS extent
      WHERE extent.first_transaction = block.first_transaction AND block_internal_id = internal_id);
  )sql");
}

/// The blocks that are saved again must not be given a number that any piece has.
void pass_used_numbers(database& connection) {
  store_row settings = read_store_row(connection);
  settings.next_transaction = std::max(settings.next_transaction, first_unused_number(connection));
  for (const transaction_number first : orphan_bodies(connection)) {
    if (first < settings.next_transaction) continue;
    if (const auto found = recover_block(first, stored_pieces(connection, first), {})) {
      settings.next_transaction = first + std::ssize(found->block.offsets);
    } else {
      free_body(connection, first);
    }
  }
  write_store_row(connection, settings);
}

/// The log holds all that one transaction writes, and the file may grow by as much.
void require_room_for(database& connection, std::span<const transaction_number> bodies,
                      const config::disk_settings& disk) {
  std::int64_t size = 0;
  for (const transaction_number first : bodies) {
    size += connection
                .integer("SELECT total(length(data)) FROM block_piece WHERE id >= ? AND id < ?",
                         piece_id(first, 0), piece_id(first + 1, 0))
                .value_or(0);
  }
  if (size > 0) require_room(connection.name(), 2 * size, disk.reserve_bytes);
}

void list_unused_numbers(database& connection) {
  connection.execute("DELETE FROM deleted_range");
  for (const auto& [first, last] : unused_numbers(connection))
    deleted_set::record(connection, first, last);
}

}  // namespace

transaction_number first_unused_number(database& connection) {
  return connection
      .integer(R"sql(
    SELECT max((SELECT coalesce(max(last_transaction), 0) + 1 FROM index_run),
               (SELECT coalesce(max(first_transaction + transaction_count), 1) FROM block))
  )sql")
      .value_or(1);
}

// A block whose rows or keys are wrong is read from its pieces and saved again, as if it had just
// arrived. That gives it new numbers, so whatever the index has under the old ones stops counting.
void mend_blocks_and_chains(database& connection, damage_report& report,
                            const progress_callback& progress, const config::disk_settings& disk) {
  block_rescue blocks{connection, connection, temporary_folder(connection.name(), disk),
                      [&](transaction_number first) { return stored_pieces(connection, first); },
                      [&](std::span<const rescued_block> batch) {
                        for (const rescued_block& each : batch)
                          free_body(connection, each.old_first);
                        save_rescued(connection, batch);
                        report.outcome.blocks_saved += std::ssize(batch);
                      }};
  drop_bad_rows(connection, report);
  pass_used_numbers(connection);
  const std::vector<transaction_number> bodies = orphan_bodies(connection);
  require_room_for(connection, bodies, disk);
  std::int64_t done = 0;
  for (const transaction_number first : bodies) {
    blocks.rescue(first);
    if (progress) progress("blocks, to save them again", ++done, std::ssize(bodies));
  }
  const std::set<transaction_number> unplaced = blocks.finish();
  for (const block_id block : report.sound_but_for_keys) {
    if (connection.integer("SELECT 1 FROM block WHERE internal_id = ?", block)) continue;
    connection.damaged(fmt::format("the block at height {} cannot be indexed", height_of(block)));
  }
  for (const transaction_number first : bodies) {
    if (!unplaced.contains(first)) free_body(connection, first);
  }
  list_unused_numbers(connection);
  mend_chains(connection);
  report.outcome.blocks_unplaced = std::ssize(unplaced);
  report.outcome.lost = blocks.lost_heights(connection);
}

}  // namespace dovetail::storage

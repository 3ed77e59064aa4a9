#include "storage/upgrade/rewriting/block_upgrade.hpp"

#include <spdlog/spdlog.h>

#include "storage/core/block_layout.hpp"
#include "storage/index/index_writer.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"
#include "storage/write/block_audit.hpp"
#include "storage/write/body_writer.hpp"

namespace dovetail::storage {
namespace {

/// The index entries that take as long to rewrite as one piece.
constexpr std::int64_t upgraded_entries_per_piece = 400;

/// The newest blocks below `sealed_from` that have about `pieces` pieces, in rising order.
std::vector<block_place> next_unsealed(database& connection, transaction_number sealed_from,
                                       std::int64_t pieces) {
  std::vector<block_place> chosen;
  auto row = connection.query(
      "SELECT extent.first_transaction, extent.transaction_count, block_internal_id,"
      " block.size_bytes FROM block_extent AS extent"
      " LEFT JOIN block ON internal_id = block_internal_id"
      " WHERE extent.first_transaction < ? ORDER BY 1 DESC",
      sealed_from);
  while (pieces > 0 && row.step()) {
    chosen.push_back(block_place::of(row.integer(0), row.integer(1), row.integer(2)));
    pieces -= 1 + std::max<std::int64_t>(row.integer(3), 0) / std::int64_t{piece_bytes};
  }
  std::ranges::reverse(chosen);
  return chosen;
}

void seal_blocks(database& connection, store_row settings, std::int64_t pieces) {
  const std::vector<block_place> chosen = next_unsealed(connection, settings.sealed_from, pieces);
  body_writer bodies{connection, body_writer::existing_rows::replaced};
  block_reader blocks{connection};
  for (const block_place& place : chosen) {
    try {
      bodies.add(*audit_block(blocks, place), place);
    } catch (const decode_error& problem) {
      spdlog::warn("{} is damaged (block at height {}: {}){}", connection.name(), place.height,
                   problem.what(), remedy_for(fault::damaged));
    }
  }
  bodies.flush();
  settings.sealed_from =
      chosen.empty() ? 1 : std::max<transaction_number>(chosen.front().first_transaction, 1);
  write_store_row(connection, settings);
}

void seal_runs(database& connection, std::int64_t entries) {
  const std::vector<run_row> rows = read_runs(connection);
  const auto oldest = std::ranges::find_if(rows, [](const run_row& run) { return !run.bounds; });
  if (oldest == rows.end()) return;
  // Inputs are older than their output, so no merge is writing to this run. If one is reading it,
  // the step goes to that merge.
  index_writer{connection}.merge_step(
      {{{oldest->id, oldest->entry_count, oldest->first, oldest->last}}, oldest->merging_into},
      entries);
}

}  // namespace

bool upgrade_is_due(database& connection) { return !upgrade_progress(connection).finished(); }

void upgrade_step(database& connection, std::int64_t pieces) {
  const store_row settings = read_store_row(connection);
  if (settings.sealed_from > 1) return seal_blocks(connection, settings, pieces);
  seal_runs(connection, pieces * upgraded_entries_per_piece);
}

}  // namespace dovetail::storage

#include "storage/upgrade/rewriting/block_upgrade.hpp"

#include <spdlog/spdlog.h>

#include "storage/core/block_layout.hpp"
#include "storage/index/index_writer.hpp"
#include "storage/write/block_audit.hpp"
#include "storage/write/body_writer.hpp"

namespace dovetail::storage {
namespace {

/// The index entries that take as long to rewrite as one piece.
constexpr std::int64_t upgraded_entries_per_piece = 400;

struct older_block {
  block_place place;
  /// Whether it is plain, and of a size that may shrink.
  bool may_shrink = false;
};

/// The newest blocks below a number that have about `pieces` pieces, in rising order.
std::vector<older_block> next_older(database& connection, transaction_number below,
                                    std::int64_t pieces) {
  std::vector<older_block> chosen;
  auto row = connection.query(
      "SELECT extent.first_transaction, extent.transaction_count, block_internal_id,"
      " block.size_bytes, is_compressed FROM block_extent AS extent"
      " LEFT JOIN block ON internal_id = block_internal_id"
      " WHERE extent.first_transaction < ? ORDER BY 1 DESC",
      below);
  while (pieces > 0 && row.step()) {
    const std::int64_t size = std::max<std::int64_t>(row.integer(3), 0);
    const bool is_plain = row.integer(4) == 0;
    chosen.push_back({block_place::of(row.integer(0), row.integer(1), row.integer(2)),
                      is_plain && may_compress(size)});
    pieces -= 1 + (is_plain ? size / std::int64_t{piece_bytes} : 0);
  }
  std::ranges::reverse(chosen);
  return chosen;
}

/// The number below which blocks are left for the next step.
transaction_number left_below(const std::vector<older_block>& chosen) {
  return chosen.empty() ? 1
                        : std::max<transaction_number>(chosen.front().place.first_transaction, 1);
}

/// Writes blocks again in today's form. One that is damaged, or would not change, stays as it is.
void rewrite_blocks(database& connection, const std::vector<older_block>& chosen) {
  body_writer bodies{connection, body_writer::existing_rows::replaced};
  block_reader blocks{connection};
  for (const auto& [place, may_shrink] : chosen) {
    const bool is_sealed = blocks.is_sealed(place);
    if (is_sealed && !may_shrink) continue;
    try {
      const auto block = audit_block(blocks, place, body_form::compressed);
      if (!is_sealed || !block->compressed.empty()) bodies.add(*block, place);
    } catch (const decode_error& problem) {
      spdlog::warn("{} is damaged (block at height {}: {}){}", connection.name(), place.height,
                   problem.what(), remedy_for(fault::damaged));
    }
  }
  bodies.flush();
}

void seal_blocks(database& connection, store_row settings, std::int64_t pieces) {
  const std::vector<older_block> chosen = next_older(connection, settings.sealed_from, pieces);
  rewrite_blocks(connection, chosen);
  settings.sealed_from = left_below(chosen);
  write_store_row(connection, settings);
}

std::optional<transaction_number> compression_due_below(database& connection) {
  return connection.integer("SELECT due_below FROM block_compression");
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

upgrade_count compression_progress(database& connection) {
  const auto below = compression_due_below(connection);
  if (!below) return {};
  const std::int64_t total = read_store_row(connection).next_transaction;
  return {total - std::clamp<std::int64_t>(*below, 1, total), total};
}

void compression_step(database& connection, std::int64_t pieces) {
  const std::vector<older_block> chosen =
      next_older(connection, compression_due_below(connection).value_or(1), pieces);
  rewrite_blocks(connection, chosen);
  connection.run("DELETE FROM block_compression");
  if (left_below(chosen) > 1)
    connection.run("INSERT INTO block_compression VALUES(?)", left_below(chosen));
}

}  // namespace dovetail::storage

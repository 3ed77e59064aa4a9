#include "storage/index/run_table.hpp"

#include <algorithm>

#include "storage/core/checksum.hpp"
#include "storage/core/store_row.hpp"

namespace dovetail::storage {
namespace {

constexpr int bounds_column = 6;

byte_view bytes_of(const run_bounds& bounds) {
  static_assert(std::has_unique_object_representations_v<run_bounds>);
  return {reinterpret_cast<const std::uint8_t*>(&bounds), sizeof bounds};
}

/// Runs that format 1 began are left out, so a migration need not read them.
std::int64_t checksum_of_runs(std::span<const run_row> runs) {
  std::int64_t sum = 0;
  for (const run_row& run : runs) {
    if (!run.bounds) continue;
    sum += checksum_of_columns(
        {run.id, run.entry_count, run.first, run.last, run.deleted_at_birth, run.merging_into},
        bytes_of(*run.bounds));
  }
  return sum;
}

const run_row* run_with_id(std::span<const run_row> runs, std::int64_t id) {
  const auto found = std::ranges::lower_bound(runs, id, {}, &run_row::id);
  return found != runs.end() && found->id == id ? &*found : nullptr;
}

}  // namespace

std::vector<run_row> read_runs_unchecked(database& connection) {
  std::vector<run_row> runs;
  for (auto row = connection.query("SELECT * FROM index_run ORDER BY id"); row.step();) {
    runs.push_back({row.integer(0), row.integer(1), row.integer(2), row.integer(3), row.integer(4),
                    row.integer(5)});
    if (!row.has_value(bounds_column)) continue;
    const byte_view stored = row.blob(bounds_column);
    std::array<std::uint8_t, sizeof(run_bounds)> bounds{};
    std::copy_n(stored.begin(), std::min(stored.size(), bounds.size()), bounds.begin());
    runs.back().bounds = std::bit_cast<run_bounds>(bounds);
  }
  return runs;
}

std::vector<run_row> read_runs(database& connection) {
  const read_transaction snapshot{connection};
  std::vector<run_row> runs = read_runs_unchecked(connection);
  if (checksum_of_runs(runs) != read_store_row(connection).runs_checksum) {
    connection.damaged("the list of index runs fails its checksum");
  }
  return runs;
}

run_row reserve_run(database& connection) {
  connection.run("INSERT INTO index_run VALUES(NULL, 0, 0, 0, 0, NULL, NULL)");
  return {.id = connection.last_insert_id(), .bounds = run_bounds{}};
}

void write_runs(database& connection, std::span<const run_row> before,
                std::span<const run_row> after) {
  for (const run_row& run : before) {
    if (run_with_id(after, run.id) == nullptr)
      connection.run("DELETE FROM index_run WHERE id = ?", run.id);
  }
  for (const run_row& run : after) {
    const run_row* old = run_with_id(before, run.id);
    if (old != nullptr && *old == run) continue;
    auto write = connection.query("REPLACE INTO index_run VALUES(?, ?, ?, ?, ?, nullif(?, 0), ?)",
                                  run.id, run.entry_count, run.first, run.last,
                                  run.deleted_at_birth, run.merging_into);
    if (run.bounds) write.bind_borrowed(7, bytes_of(*run.bounds));
    write.step();
  }
  store_row settings = read_store_row(connection);
  settings.runs_checksum = checksum_of_runs(after);
  write_store_row(connection, settings);
}

}  // namespace dovetail::storage

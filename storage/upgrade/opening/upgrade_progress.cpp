#include "storage/upgrade/opening/upgrade_progress.hpp"

#include "storage/core/database.hpp"
#include "storage/core/store_row.hpp"

namespace dovetail::storage {

upgrade_count upgrade_progress(database& connection) {
  constexpr std::int64_t entries_per_transaction = 20;
  constexpr int bounds_column = 6;
  const read_transaction snapshot{connection};
  const store_row settings = read_store_row(connection);
  std::int64_t left = settings.sealed_from - 1;
  for (auto run = connection.query("SELECT * FROM index_run"); run.step();) {
    if (run.has_value(bounds_column)) continue;
    left += 1 + run.integer(1) / entries_per_transaction;
  }
  // More than was noted is left before the migration, and while a merge of format 1 is finished.
  const std::int64_t total = std::max(settings.upgrade_work, left);
  return {total - left, total};
}

}  // namespace dovetail::storage

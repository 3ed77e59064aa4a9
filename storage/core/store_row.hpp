#pragma once

#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// The one row of `store`.
struct store_row {
  int key_bits = 64;
  transaction_number next_transaction = 1;
  /// Blocks from this number on have checksums. Those below it are as format 1 wrote them.
  transaction_number sealed_from = 1;
  /// What `upgrade_progress` counts up to; 0 only in a file that never was of format 1.
  std::int64_t upgrade_work = 0;
  /// Of all rows of `index_run` together, so that a missing one is noticed too.
  std::int64_t runs_checksum = 0;
};

/// From a file of any format. Throws `fault::damaged`.
store_row read_store_row(database& connection);
void write_store_row(database& connection, const store_row& row);

}  // namespace dovetail::storage

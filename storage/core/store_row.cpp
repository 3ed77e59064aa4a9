#include "storage/core/store_row.hpp"

#include "storage/core/checksum.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {
namespace {

std::int32_t checksum_of(const store_row& row) {
  return checksum_of_columns(
      {row.key_bits, row.next_transaction, row.sealed_from, row.upgrade_work, row.runs_checksum});
}

}  // namespace

store_row read_store_row(database& connection) {
  auto row = connection.query("SELECT * FROM store");
  if (!row.step() || row.integer(0) < 1 || row.integer(0) > store_row{}.key_bits) {
    connection.damaged("its settings are missing");
  }
  const auto key_bits = static_cast<int>(row.integer(0));
  if (connection.format() == 1) return {key_bits, row.integer(1), row.integer(1)};
  const store_row found{key_bits, row.integer(1), row.integer(2), row.integer(3), row.integer(4)};
  if (row.integer(5) != checksum_of(found)) connection.damaged("its settings fail their checksum");
  return found;
}

void write_store_row(database& connection, const store_row& row) {
  connection.run("DELETE FROM store WHERE rowid <> 1");
  connection.run(
      "REPLACE INTO store(rowid, key_bits, next_transaction, sealed_from, upgrade_work,"
      " runs_checksum, checksum) VALUES(1, ?, ?, ?, ?, ?, ?)",
      row.key_bits, row.next_transaction, row.sealed_from, row.upgrade_work, row.runs_checksum,
      checksum_of(row));
}

}  // namespace dovetail::storage

#include <fmt/format.h>

#include "storage/core/webhook_rows.hpp"
#include "storage/ledger_build/builder.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/maintenance/verify.hpp"
#include "storage/write/file/writable_file.hpp"

namespace dovetail::storage {
namespace {

void mend_settings(database& connection) {
  try {
    read_store_row(connection);
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    store_row settings;
    settings.next_transaction = std::max(
        first_unused_number(connection),
        connection.integer("SELECT max(last_transaction) + 1 FROM deleted_range").value_or(1));
    if (connection.integer("SELECT 1 FROM block_extent WHERE checksum ISNULL")) {
      settings.sealed_from =
          connection
              .integer("SELECT min(first_transaction) FROM block_extent WHERE checksum NOTNULL")
              .value_or(settings.next_transaction);
    }
    const bool has_format1_rows =
        settings.sealed_from > 1 ||
        connection.integer(
            "SELECT 1 FROM index_run WHERE bounds ISNULL"
            " UNION ALL SELECT 1 FROM node_chain WHERE unsealed_from NOTNULL");
    settings.upgrade_work = has_format1_rows ? 1 : 0;
    write_store_row(connection, settings);
  }
  mend_index(connection);
}

/// Mends what cut the checks short, then runs the rest of them. Returns both reports as one.
damage_report finish_checks(database& connection, const damage_report& first,
                            const progress_callback& progress, const config::disk_settings& disk) {
  for (const std::string& index : first.bad_sql_indexes) {
    connection.execute(fmt::format("REINDEX \"{}\"", index));
  }
  if (first.bad_settings) mend_settings(connection);
  damage_report report = verify(connection, progress, disk);
  if (report.cut_short()) report.beyond_repair = true;
  for (const std::string& problem : first.problems) report.note(problem);
  return report;
}

void rebuild_ledger(database& connection, const std::filesystem::path& file,
                    const progress_callback& progress, const config::disk_settings& disk) {
  ledger::builder builder{
      connection, ledger_folder(file, disk), {.reserve_bytes = disk.reserve_bytes}};
  builder.finish([&](const ledger::builder::result& step) {
    if (progress)
      progress("parts of the ledger, to build them again", step.status.work.percent, 100);
    write_transaction transaction{connection};
    ledger::apply(connection, step.made);
    transaction.commit();
  });
}

/// A flipped bit can set a table against SQLite's index of it. If only the mempools' tables are in
/// that state, emptying them cures it. Otherwise this changes nothing.
bool cured_by_clearing_mempools(database& connection) {
  try {
    write_transaction transaction{connection};
    clear_mempools(connection);
    if (auto row = connection.prepare("PRAGMA integrity_check(1)");
        !row.step() || row.text(0) != "ok") {
      return false;
    }
    transaction.commit();
    return true;
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    return false;
  }
}

damage_report verify_and_clear(const std::filesystem::path& file, const progress_callback& progress,
                               const config::disk_settings& disk) {
  writable_file store{file, {.disk = disk}};
  database& connection = store.connection();
  damage_report report = verify(connection, progress, disk);
  if (report.beyond_repair && cured_by_clearing_mempools(connection)) {
    const std::vector<std::string> cured = std::move(report.problems);
    report = verify(connection, progress, disk);
    for (const std::string& problem : cured) report.note(problem);
  }
  if (report.sound() || report.beyond_repair) return report;

  write_transaction transaction{connection};
  if (report.cut_short()) report = finish_checks(connection, report, progress, disk);
  if (report.beyond_repair) return report;
  if (report.bad_index_pages) mend_index(connection);
  mend_blocks_and_chains(connection, report, progress, disk);
  mend_webhooks(connection);
  damage_report afterwards;
  check_mempool(connection, afterwards);
  if (!afterwards.sound()) clear_mempools(connection);
  if (report.bad_ledger) ledger::erase_ledger(connection);
  transaction.commit();
  if (report.bad_ledger) rebuild_ledger(connection, file, progress, disk);
  return report;
}

}  // namespace

damage_report repair(const std::filesystem::path& file, const progress_callback& progress,
                     const config::disk_settings& disk) {
  try {
    // The writer would create an absent file.
    { const database existing{file}; }
    return verify_and_clear(file, progress, disk);
  } catch (const error& problem) {
    damage_report report;
    note_broken_file(report, problem);
    return report;
  }
}

}  // namespace dovetail::storage

#include "storage/maintenance/verify.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/core/webhook_rows.hpp"
#include "storage/index/run_table.hpp"
#include "storage/maintenance/checks.hpp"

namespace dovetail::storage {
namespace {

/// The index that a finding of SQLite's says differs from its table.
std::optional<std::string> index_named_in(std::string_view finding) {
  for (const std::string_view words : {" missing from index ", "wrong # of entries in index "}) {
    const std::size_t at = finding.find(words);
    if (at != std::string_view::npos) return std::string{finding.substr(at + words.size())};
  }
  return std::nullopt;
}

void check_structure(database& connection, damage_report& report) {
  for (auto row = connection.prepare("PRAGMA integrity_check(10)"); row.step();) {
    if (row.text(0) == "ok") continue;
    std::string finding = "SQLite: ";
    std::ranges::replace_copy(row.text(0), std::back_inserter(finding), '\n', ' ');
    report.note(std::move(finding));
    if (auto index = index_named_in(row.text(0))) {
      report.bad_sql_indexes.insert(std::move(*index));
    } else {
      report.beyond_repair = true;
    }
  }
}

void check_settings(database& connection, damage_report& report) {
  try {
    read_runs(connection);
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged) throw;
    report.note(problem.what());
    report.bad_settings = true;
  }
}

}  // namespace

void note_broken_file(damage_report& report, const error& problem) {
  if (problem.kind() != fault::damaged) throw problem;
  report.note(problem.what());
  report.beyond_repair = true;
}

damage_report verify(database& connection, const progress_callback& progress,
                     const config::disk_settings& disk) {
  const progress_callback tell =
      progress ? progress : [](std::string_view, std::int64_t, std::int64_t) {};
  damage_report report;
  try {
    const read_transaction snapshot{connection};
    tell("file structure", 0, 0);
    check_structure(connection, report);
    if (report.beyond_repair) return report;
    check_settings(connection, report);
    if (report.cut_short()) return report;
    std::vector<key_balance> blocks = check_blocks(connection, report, tell);
    check_index(connection, blocks, report, tell);
    tell("chains and mempools", 0, 0);
    check_chains(connection, report);
    check_mempool(connection, report);
    check_ledger(connection, report, tell, disk);
    for (const std::string& name : damaged_webhooks(connection)) {
      report.note(fmt::format("webhook {}: its stored position is wrong", name));
    }
  } catch (const error& problem) {
    note_broken_file(report, problem);
  }
  return report;
}

damage_report verify(const std::filesystem::path& file, const progress_callback& progress,
                     const config::disk_settings& disk) {
  try {
    database connection{file};
    return verify(connection, progress, disk);
  } catch (const error& problem) {
    damage_report report;
    note_broken_file(report, problem);
    return report;
  }
}

}  // namespace dovetail::storage

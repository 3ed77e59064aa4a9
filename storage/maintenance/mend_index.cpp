#include "storage/core/checksum.hpp"
#include "storage/maintenance/checks.hpp"
#include "storage/maintenance/page_survey.hpp"
#include "storage/upgrade/opening/older_formats.hpp"

namespace dovetail::storage {
namespace {

/// Whether a run starts with a page that passes its checksum, whatever its row says.
bool has_sealed_page(database& connection, const run_row& run) {
  auto row =
      connection.query("SELECT section, entries FROM index_page WHERE section >= ? AND section < ?",
                       section_of(run.id, key_kind::txid), section_of(run.id + 1, key_kind::txid));
  return row.step() && unseal(row.blob(1), row.integer(0)).has_value();
}

/// Drops a section's damaged pages, closes the gaps, and adds what is left to the run's row.
template <class Entry>
void mend_section(database& connection, run_row& run, key_kind kind) {
  struct misplaced_page {
    std::int64_t id;
    Entry previous;
    /// Empty if it is damaged.
    std::vector<Entry> entries;
  };
  std::vector<misplaced_page> misplaced;
  index_section<Entry> section = run.section<Entry>(kind);
  Entry last{};
  for (page_survey<Entry> pages{connection, section}; pages.next(); last = pages.last()) {
    if (pages.entries().empty() || !pages.follows()) {
      misplaced.push_back({pages.page_id(), last, pages.entries()});
    }
    run.entry_count += std::ssize(pages.entries());
    for (const Entry& entry : pages.entries()) {
      run.first = std::min(run.first, entry.number);
      run.last = std::max(run.last, entry.number);
    }
  }
  bytes buffer;
  for (const misplaced_page& page : misplaced) {
    connection.run("DELETE FROM index_page WHERE id = ?", page.id);
    if (section.bounds) section.bounds->last = page.previous;
    section.append(connection, page.entries, buffer);
  }
  if (section.bounds) section.bounds->last = last;
  run.update(kind, section);
}

/// Works a run's row out from its pages.
run_row mend_run(database& connection, const run_row& stored) {
  run_row run{.id = stored.id, .first = INT64_MAX, .merging_into = stored.merging_into};
  if (stored.bounds || !had_format1(connection) || has_sealed_page(connection, stored))
    run.bounds.emplace();
  for_each_kind(
      [&]<class Entry>(key_kind kind, Entry) { mend_section<Entry>(connection, run, kind); });
  if (run.entry_count == 0) run.first = run.last = 1;
  return run;
}

/// The runs that have a row, and those of which only pages are left. Without its row, a run would
/// take all its blocks' keys with it.
std::vector<run_row> runs_with_or_without_rows(database& connection) {
  std::vector<run_row> runs = read_runs_unchecked(connection);
  auto row = connection.query(
      "SELECT DISTINCT section / 8 FROM index_page EXCEPT SELECT id FROM index_run");
  while (row.step()) {
    const run_row lost{.id = row.integer(0), .bounds = run_bounds{}};
    if (has_sealed_page(connection, lost)) runs.push_back(lost);
  }
  std::ranges::sort(runs, {}, &run_row::id);
  return runs;
}

}  // namespace

void mend_index(database& connection) {
  const std::vector<run_row> before = runs_with_or_without_rows(connection);
  std::vector<run_row> runs;
  runs.reserve(before.size());
  for (const run_row& run : before) runs.push_back(mend_run(connection, run));
  for (run_row& run : runs) {
    const auto output = std::ranges::find(runs, run.merging_into, &run_row::id);
    if (output == runs.end() || output->id <= run.id || output->merging_into != 0) {
      run.merging_into = 0;
      continue;
    }
    output->first = std::min(output->first, run.first);
    output->last = std::max(output->last, run.last);
  }
  // With nothing to compare them with, all rows are written.
  write_runs(connection, {}, runs);
  // The values are those of `key_kind`.
  connection.execute(R"sql(
    DELETE FROM index_page WHERE id IN (SELECT id FROM index_page WHERE section NOT IN
      (SELECT id * 8 + column1 FROM index_run, (VALUES (0), (1), (2), (3), (4), (5))));
  )sql");
}

}  // namespace dovetail::storage

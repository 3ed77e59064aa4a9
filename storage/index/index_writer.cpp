#include "storage/index/index_writer.hpp"

#include <algorithm>

#include "storage/index/page.hpp"

namespace dovetail::storage {
namespace {

/// Entries sorted at once during a merge: few enough to stay in the processor's cache.
constexpr std::int64_t merge_batch_entries = 24'000;

/// Reads the pages of several sections in the order that they are needed.
template <class Entry>
class merge_source {
public:
  merge_source(database& connection, const std::vector<index_run>& runs, key_kind kind)
      : connection_{connection} {
    for (const index_run& run : runs) open_.push_back({section_of(run.id, kind), {}});
  }

  bool exhausted() const { return open_.empty(); }
  /// Every entry up to this one has been read. Only while not exhausted.
  const Entry& complete_to() { return hindmost()->last; }

  /// Appends at least `count` entries if there are so many, and a page of every section.
  void read(std::int64_t count, std::vector<Entry>& entries) {
    const std::size_t wanted = entries.size() + count;
    while (!exhausted()) {
      const auto input = hindmost();
      if (entries.size() >= wanted && input->last != Entry{}) return;
      auto row = connection_.query(
          "SELECT entries, last_entry, id FROM index_page WHERE section = ? AND last_entry > ?"
          " ORDER BY last_entry",
          input->section, sortable_bytes(input->last));
      if (!row.step()) {
        open_.erase(input);
        continue;
      }
      page_.load(row.blob(0), connection_);
      if (!std::ranges::equal(row.blob(1), sortable_bytes(page_.back()))) {
        connection_.damaged("an index page is out of order");
      }
      page_.append_to(entries);
      input->last = page_.back();
      read_pages_.push_back({row.integer(2), input->last});
    }
  }

  /// Deletes the pages that have no entry after `complete_to`.
  void delete_completed() {
    const auto bound = exhausted() ? std::nullopt : std::optional{complete_to()};
    std::ranges::sort(read_pages_, {}, &read_page::id);
    std::erase_if(read_pages_, [&](const read_page& page) {
      if (bound && page.last > *bound) return false;
      connection_.run("DELETE FROM index_page WHERE id = ?", page.id);
      return true;
    });
  }

private:
  struct open_section {
    std::int64_t section;
    Entry last;
  };
  struct read_page {
    std::int64_t id;
    Entry last;
  };
  auto hindmost() { return std::ranges::min_element(open_, {}, &open_section::last); }

  database& connection_;
  std::vector<open_section> open_;
  std::vector<read_page> read_pages_;
  index_page<Entry> page_;
};

template <class Entry>
Entry last_written(database& connection, std::int64_t section) {
  auto row = connection.query(
      "SELECT entries FROM index_page WHERE section = ? ORDER BY last_entry DESC", section);
  if (!row.step()) return {};
  index_page<Entry> page;
  page.load(row.blob(0), connection);
  return page.back();
}

}  // namespace

template <class Entry>
void index_writer::write_pages(std::int64_t section, std::span<const Entry> entries) {
  while (!entries.empty()) {
    const auto page = entries.first(std::min(entries.size(), page_entries_max<Entry>));
    auto insert = connection_.query("INSERT INTO index_page VALUES(NULL, ?, ?, ?)", section,
                                    sortable_bytes(page.back()));
    insert.bind_borrowed(3, encode_page(page, page_buffer_));
    insert.step();
    entries = entries.subspan(page.size());
  }
}

void index_writer::write_run(key_lists& keys, transaction_number first, transaction_number last) {
  connection_.run("INSERT INTO index_run VALUES(NULL, ?, ?, ?, 0, NULL)", keys.size(), first, last);
  const std::int64_t run = connection_.last_insert_id();
  for (int kind = 0; kind < narrow_kind_count; ++kind) {
    narrow_.sorter.sort_distinct(keys.narrow[kind]);
    write_pages<index_entry>(section_of(run, static_cast<key_kind>(kind)), keys.narrow[kind]);
  }
  prefixes_.sorter.sort_distinct(keys.prefixes);
  write_pages<prefix_entry>(section_of(run, key_kind::prefix), keys.prefixes);
  keys.clear();
}

std::vector<index_run> index_writer::runs() {
  const deleted_set deleted{connection_};
  std::vector<index_run> all;
  for (auto row = connection_.query("SELECT * FROM index_run"); row.step();) {
    index_run run{row.integer(0), row.integer(1), row.integer(2), row.integer(3)};
    run.deleted_since = deleted.count_within(run.first, run.last) - row.integer(4);
    run.merging_into = row.integer(5);
    all.push_back(run);
  }
  return all;
}

std::int64_t index_writer::begin_merge(const std::vector<index_run>& inputs,
                                       const deleted_set& deleted) {
  transaction_number first = inputs.front().first;
  transaction_number last = inputs.front().last;
  for (const index_run& run : inputs) {
    first = std::min(first, run.first);
    last = std::max(last, run.last);
  }
  connection_.run("INSERT INTO index_run VALUES(NULL, 0, ?, ?, ?, NULL)", first, last,
                  deleted.count_within(first, last));
  const std::int64_t output = connection_.last_insert_id();
  for (const index_run& run : inputs) {
    connection_.run("UPDATE index_run SET merging_into = ? WHERE id = ?", output, run.id);
  }
  return output;
}

void index_writer::end_merge(std::int64_t output) {
  connection_.run("DELETE FROM index_run WHERE merging_into = ?1 OR (id = ?1 AND entry_count = 0)",
                  output);
}

/// Returns whether the section is finished.
template <class Entry>
bool index_writer::merge_section(const merge_choice& merge, key_kind kind,
                                 const deleted_set& deleted, workspace<Entry>& space,
                                 std::int64_t& budget) {
  const std::int64_t section = section_of(merge.output, kind);
  const Entry resume_after = last_written<Entry>(connection_, section);
  merge_source<Entry> source{connection_, merge.inputs, kind};
  std::vector<Entry>& pending = space.pending;
  pending.clear();
  std::int64_t written = 0;
  do {
    const std::size_t carried = pending.size();
    source.read(std::clamp<std::int64_t>(budget, 1, merge_batch_entries), pending);
    budget -= static_cast<std::int64_t>(pending.size() - carried);
    if (!deleted.empty()) {
      std::erase_if(pending, [&](const Entry& entry) { return deleted.contains(entry.number); });
    }
    space.sorter.sort_distinct(pending);
    const auto begin = std::ranges::upper_bound(pending, resume_after);
    const auto end = source.exhausted()
                         ? pending.end()
                         : std::upper_bound(begin, pending.end(), source.complete_to());
    // Deleting first lets the output take over database pages that must be written anyway.
    source.delete_completed();
    write_pages<Entry>(section, {begin, end});
    written += end - begin;
    pending.erase(pending.begin(), end);
  } while (budget > 0 && !source.exhausted());

  if (written > 0) {
    connection_.run("UPDATE index_run SET entry_count = entry_count + ? WHERE id = ?", written,
                    merge.output);
  }
  return source.exhausted();
}

void index_writer::merge_step(merge_choice merge, std::int64_t entries) {
  const deleted_set deleted{connection_};
  if (merge.output == 0) merge.output = begin_merge(merge.inputs, deleted);
  for (int kind = 0; kind < narrow_kind_count; ++kind) {
    if (!merge_section(merge, static_cast<key_kind>(kind), deleted, narrow_, entries)) return;
  }
  if (merge_section(merge, key_kind::prefix, deleted, prefixes_, entries)) end_merge(merge.output);
}

}  // namespace dovetail::storage

#include <fmt/format.h>

#include <algorithm>

#include "storage/maintenance/checks.hpp"
#include "storage/maintenance/page_survey.hpp"

namespace dovetail::storage {
namespace {

std::uint64_t scramble(std::uint64_t value) {
  value = (value ^ value >> 32) * 0xd6e8'feb8'6659'fd93;
  value = (value ^ value >> 32) * 0xd6e8'feb8'6659'fd93;
  return value ^ value >> 32;
}

class index_check {
public:
  index_check(database& connection, std::span<key_balance> blocks, damage_report& report,
              const progress_callback& progress)
      : connection_{connection},
        blocks_{blocks},
        report_{report},
        progress_{progress},
        pages_total_{connection.integer("SELECT count(*) FROM index_page").value_or(0)} {
    starts_.reserve(blocks.size());
    for (const key_balance& each : blocks) starts_.push_back(each.block.first_transaction);
  }

  /// Newest first, so that a merge's output is read before its inputs.
  template <class Entry>
  void check_kind(key_kind kind, const std::vector<run_row>& runs) {
    std::map<std::int64_t, Entry> last_of_run;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      last_of_run[run->id] = check_section<Entry>(*run, kind, last_of_run[run->merging_into]);
    }
  }

  bool saw_every_page() const { return pages_done_ == pages_total_; }

  void note_bad_pages(std::string problem) {
    report_.note(std::move(problem));
    report_.bad_index_pages = true;
  }

private:
  /// Entries up to `copied_to` count in a merge's output instead. Returns the last entry.
  template <class Entry>
  Entry check_section(const run_row& run, key_kind kind, Entry copied_to) {
    const index_section<Entry> section = run.section<Entry>(kind);
    page_survey<Entry> pages{connection_, section};
    bool whole = true;
    while (pages.next()) {
      progress_("index pages", ++pages_done_, pages_total_);
      if (pages.entries().empty()) {
        note_bad_pages(fmt::format("index page {} is malformed", pages.page_id()));
        continue;
      }
      whole = whole && pages.follows();
      for (const Entry& entry : pages.entries()) {
        if (entry > copied_to) take_off(kind, entry.whole_key(), entry.number);
      }
    }
    if (section.bounds &&
        (!whole || std::max(pages.last(), section.bounds->floor) != section.bounds->last)) {
      note_bad_pages(fmt::format("index run {} has lost pages", run.id));
    }
    return pages.last();
  }

  void take_off(key_kind kind, wide_key key, transaction_number number) {
    const auto after = std::ranges::upper_bound(starts_, number) - starts_.begin();
    if (after == 0 || !blocks_[after - 1].block.contains(number)) return;
    blocks_[after - 1].sum -= fingerprint(kind, key, number);
    ++report_.keys_checked;
  }

  database& connection_;
  std::span<key_balance> blocks_;
  damage_report& report_;
  const progress_callback& progress_;
  std::int64_t pages_total_;
  std::int64_t pages_done_ = 0;
  std::vector<transaction_number> starts_;
};

}  // namespace

std::uint64_t fingerprint(key_kind kind, wide_key key, transaction_number number) {
  const std::uint64_t place =
      scramble(static_cast<std::uint64_t>(number) * 8 + static_cast<int>(kind));
  return scramble(scramble(place + static_cast<std::uint64_t>(key)) +
                  static_cast<std::uint64_t>(key >> 64));
}

void check_index(database& connection, std::span<key_balance> blocks, damage_report& report,
                 const progress_callback& progress) {
  const std::vector<run_row> runs = read_runs(connection);
  index_check check{connection, blocks, report, progress};
  for_each_kind([&]<class Entry>(key_kind kind, Entry) { check.check_kind<Entry>(kind, runs); });

  if (!check.saw_every_page()) check.note_bad_pages("some index pages belong to no run");
  if (connection.integer(
          "SELECT 1 FROM index_run WHERE merging_into NOT IN (SELECT id FROM index_run)")) {
    check.note_bad_pages("the output of an index merge is missing");
  }
  for (const key_balance& each : blocks) {
    if (each.sum == 0) continue;
    report.note(
        fmt::format("block at height {}: its index keys differ from its bytes", each.block.height));
    report.bad_extents.insert(each.block.first_transaction);
    report.sound_but_for_keys.insert(each.block.id);
  }
}

}  // namespace dovetail::storage

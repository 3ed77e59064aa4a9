#include <fmt/format.h>

#include <algorithm>

#include "storage/index/index_writer.hpp"
#include "storage/index/page.hpp"
#include "storage/maintenance/checks.hpp"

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
  void check_kind(key_kind kind, const std::vector<index_run>& runs) {
    std::map<std::int64_t, Entry> last_of_run;
    for (auto run = runs.rbegin(); run != runs.rend(); ++run) {
      last_of_run[run->id] = check_section<Entry>(run->id, kind, last_of_run[run->merging_into]);
    }
  }

  bool saw_every_page() const { return pages_done_ == pages_total_; }

private:
  /// Entries up to `copied_to` count in a merge's output instead. Returns the last entry.
  template <class Entry>
  Entry check_section(std::int64_t run, key_kind kind, Entry copied_to) {
    Entry last{};
    std::vector<Entry> entries;
    index_page<Entry> page;
    auto row = connection_.query(
        "SELECT id, last_entry, entries FROM index_page WHERE section = ? ORDER BY last_entry",
        section_of(run, kind));
    while (row.step()) {
      progress_("index pages", ++pages_done_, pages_total_);
      entries.assign(1, last);
      if (!decode(row.blob(2), page, entries) ||
          std::ranges::adjacent_find(entries, std::greater_equal{}) != entries.end() ||
          !std::ranges::equal(row.blob(1), sortable_bytes(entries.back()))) {
        report_.note(fmt::format("index page {} is malformed", row.integer(0)));
        report_.bad_index_pages.push_back(row.integer(0));
        continue;
      }
      last = entries.back();
      for (const Entry& entry : std::span{entries}.subspan(1)) {
        if (entry > copied_to) take_off(kind, entry.whole_key(), entry.number);
      }
    }
    return last;
  }

  template <class Entry>
  bool decode(byte_view encoded, index_page<Entry>& page, std::vector<Entry>& entries) {
    try {
      page.load(encoded, connection_);
    } catch (const error&) {
      return false;
    }
    page.append_to(entries);
    return true;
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
  const std::vector<index_run> runs = index_writer{connection}.runs();
  index_check check{connection, blocks, report, progress};
  for (int kind = 0; kind < narrow_kind_count; ++kind) {
    check.check_kind<index_entry>(static_cast<key_kind>(kind), runs);
  }
  check.check_kind<prefix_entry>(key_kind::prefix, runs);

  if (!check.saw_every_page()) report.note("some index pages belong to no run");
  if (connection.integer(
          "SELECT 1 FROM index_run WHERE merging_into NOT IN (SELECT id FROM index_run)")) {
    report.note("the output of an index merge is missing");
  }
  for (const key_balance& each : blocks) {
    if (each.sum == 0) continue;
    report.note(
        fmt::format("block at height {}: its index keys differ from its bytes", each.block.height));
    report.bad_blocks.insert(each.block.id);
  }
}

}  // namespace dovetail::storage

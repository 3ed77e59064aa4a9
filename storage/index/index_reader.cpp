#include "storage/index/index_reader.hpp"

#include <algorithm>
#include <numeric>

#include "storage/core/block_reader.hpp"
#include "storage/index/run_table.hpp"

namespace dovetail::storage {

/// Reads one section, keeping the page that it read last.
template <class Entry>
class section_probe {
public:
  using key_type = typename Entry::key_type;

  void find(database& connection, const run_row& run, key_kind kind, key_type low, key_type high,
            auto& found, std::size_t found_max) {
    if (end_ && low >= *end_) return;
    Entry after = Entry::of(low, 0);
    if (starts_in_page(low)) {
      if (collect(low, high, found)) return;
      after = page_.back();
    }
    const index_section<Entry> section = run.section<Entry>(kind);
    for (page_cursor<Entry> pages{connection, section, after}; next_page(pages);) {
      sought_ = after.number == 0 ? std::optional{low} : std::nullopt;
      if (collect(low, high, found) || found.size() > found_max) return;
      after = page_.back();
    }
    if (after.number == 0) end_ = low;
  }

private:
  /// A page that fails its checks is not kept for later look-ups.
  bool next_page(page_cursor<Entry>& pages) {
    try {
      return pages.next(page_);
    } catch (const error&) {
      page_ = {};
      throw;
    }
  }

  bool starts_in_page(key_type low) const {
    if (page_.size() == 0 || low > page_.back().whole_key()) return false;
    // The page before may end with the key that this one starts with.
    return low > page_[0].whole_key() || (sought_ && low >= *sought_);
  }

  /// Whether the range ends within the page.
  bool collect(key_type low, key_type high, auto& found) const {
    for (std::size_t at = page_.lower_bound(low); at < page_.size(); ++at) {
      const Entry entry = page_[at];
      if (entry.whole_key() > high) return true;
      found.push_back(entry);
    }
    return false;
  }

  index_page<Entry> page_;
  /// The key that led straight to the page, so that no earlier page reaches it.
  std::optional<key_type> sought_;
  /// The section has no key at or above this.
  std::optional<key_type> end_;
};

namespace {

void check_limit(std::size_t found, std::size_t found_max) {
  if (found > found_max) throw std::length_error{"a look-up has too many candidates"};
}

/// By radix, lowest digit first, which for many numbers is far quicker than comparing them.
void sort_many(std::vector<std::int64_t>& numbers) {
  constexpr int digit_bits = 11;
  constexpr std::uint64_t digits = 1U << digit_bits;
  std::uint64_t bits_used = 0;
  for (const std::uint64_t number : numbers) bits_used |= number;
  std::vector<std::int64_t> sorted(numbers.size());
  for (int shift = 0; bits_used != 0; shift += digit_bits, bits_used >>= digit_bits) {
    std::array<std::size_t, digits> places{};
    for (const std::uint64_t number : numbers) ++places[(number >> shift) % digits];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
    for (const std::uint64_t number : numbers) {
      sorted[places[(number >> shift) % digits]++] = static_cast<std::int64_t>(number);
    }
    numbers.swap(sorted);
  }
}

std::vector<std::int64_t> ascending_distinct(std::vector<std::int64_t> numbers) {
  constexpr std::size_t few = 1000;
  numbers.size() <= few ? std::sort(numbers.begin(), numbers.end()) : sort_many(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

/// Takes entries and keeps only their numbers, which is a half or a third of the memory.
struct number_list {
  void push_back(const auto& entry) { numbers.push_back(entry.number); }
  std::size_t size() const { return numbers.size(); }

  std::vector<transaction_number> numbers;
};

/// Passes on to `found` only the entries of some transactions.
template <class List>
class entries_within {
public:
  entries_within(List& found, std::span<const transaction_range> ranges)
      : found_{found}, ranges_{ranges} {}

  void push_back(const index_entry& entry) {
    if (has(entry.number)) found_.push_back(entry);
  }
  std::size_t size() const { return found_.size(); }

private:
  bool has(transaction_number number) {
    // Most look-ups find too few entries to be worth sorting the ranges for.
    constexpr std::size_t entries_before_sorting = 16;
    if (ranges_.size() == 1 || ++entries_seen_ < entries_before_sorting) {
      return std::ranges::any_of(ranges_, [&](transaction_range each) {
        return each.first <= number && number <= each.last;
      });
    }
    if (sorted_.empty()) {
      sorted_.assign(ranges_.begin(), ranges_.end());
      std::ranges::sort(sorted_, {}, &transaction_range::last);
    }
    const auto range = std::ranges::lower_bound(sorted_, number, {}, &transaction_range::last);
    return range != sorted_.end() && range->first <= number;
  }

  List& found_;
  /// They do not overlap.
  std::span<const transaction_range> ranges_;
  std::vector<transaction_range> sorted_;
  std::size_t entries_seen_ = 0;
};

}  // namespace

struct index_reader::run : run_row {
  std::array<section_probe<index_entry>, narrow_kind_count> narrow;
  section_probe<prefix_entry> prefixes;

  bool overlaps(std::span<const transaction_range> ranges) const {
    return std::ranges::any_of(ranges, [&](transaction_range numbers) {
      return numbers.first <= last && first <= numbers.last;
    });
  }

  void find(database& connection, const key_range& keys, std::uint64_t mask, auto& found,
            std::size_t found_max) {
    narrow.at(static_cast<int>(keys.kind))
        .find(connection, *this, keys.kind, keys.low & mask, keys.high & mask, found, found_max);
    check_limit(found.size(), found_max);
  }
};

int stored_key_bits(database& connection) { return read_store_row(connection).key_bits; }

index_reader::index_reader(database& connection)
    : connection_{connection}, snapshot_{connection}, key_bits_{stored_key_bits(connection)} {}

index_reader::~index_reader() = default;

std::vector<index_reader::run>& index_reader::runs() {
  if (runs_loaded_) return runs_;
  std::vector<run_row> rows = read_runs(connection_);
  std::ranges::sort(rows, {}, &run_row::last);
  runs_.reserve(rows.size());
  for (const run_row& row : rows) runs_.push_back({row, {}, {}});
  runs_loaded_ = true;
  return runs_;
}

void index_reader::narrow_to(std::span<const transaction_range> wanted) {
  std::erase_if(runs(), [&](const run& each) { return !each.overlaps(wanted); });
}

std::size_t index_reader::run_count() { return runs().size(); }

void index_reader::find(const key_range& keys, std::vector<index_entry>& found) {
  find(keys, found, std::array{transaction_range{}});
}

void index_reader::find(const key_range& keys, std::vector<index_entry>& found,
                        std::span<const transaction_range> within) {
  const std::uint64_t kept = mask(keys.kind);
  const std::size_t found_max = found.size() + entries_max_;
  entries_within wanted{found, within};
  for (run& each : runs()) {
    if (each.overlaps(within)) each.find(connection_, keys, kept, wanted, found_max);
  }
}

std::vector<transaction_number> index_reader::mined(const key_range& keys) {
  return mined(keys, std::array{transaction_range{}});
}

std::vector<transaction_number> index_reader::mined(const key_range& keys,
                                                    std::span<const transaction_range> within) {
  number_list found;
  entries_within wanted{found, within};
  for (run& each : runs()) {
    if (each.overlaps(within)) each.find(connection_, keys, mask(keys.kind), wanted, entries_max_);
  }
  return ascending_distinct(std::move(found.numbers));
}

bool index_reader::first_mined(const key_range& keys, transaction_number hint,
                               const std::function<bool(transaction_number)>& accept) {
  std::vector<run>& all = runs();
  const std::size_t start = std::ranges::lower_bound(all, hint, {}, &run::last) - all.begin();
  std::vector<index_entry> found;
  for (std::size_t step = 0; step < all.size(); ++step) {
    // Upwards from the hint, then downwards.
    const std::size_t position = start + step < all.size() ? start + step : all.size() - 1 - step;
    found.clear();
    all[position].find(connection_, keys, mask(keys.kind), found, entries_max_);
    if (std::ranges::any_of(found, accept, &index_entry::number)) return true;
  }
  return false;
}

std::vector<std::int64_t> index_reader::unmined(const key_range& keys) {
  return mempools_.candidates(shortened(keys, key_bits_));
}

std::vector<transaction_number> index_reader::mined(const prefix_search& search) {
  number_list found;
  if (search.address_script) found.numbers = mined(script_keys(*search.address_script));
  const wide_key kept = prefix_key_mask(key_bits_);
  for (run& each : runs()) {
    each.prefixes.find(connection_, each, key_kind::prefix, search.low & kept, search.high & kept,
                       found, entries_max_);
    check_limit(found.size(), entries_max_);
  }
  return ascending_distinct(std::move(found.numbers));
}

std::vector<std::int64_t> index_reader::unmined(const prefix_search& search) {
  // The mempool is small enough for the first half of the key.
  auto ids = unmined(key_range{key_kind::prefix, static_cast<std::uint64_t>(search.low >> 64),
                               static_cast<std::uint64_t>(search.high >> 64)});
  if (!search.address_script) return ids;
  for (const std::int64_t id : unmined(script_keys(*search.address_script))) ids.push_back(id);
  return ascending_distinct(std::move(ids));
}

std::optional<block_id> find_block(database& connection, const hash256& hash) {
  block_reader blocks{connection};
  std::optional<block_id> lowest;
  for (const transaction_number number : index_reader{connection}.mined(block_keys(hash))) {
    const auto block = blocks.locate(number);
    if (!block || (lowest && *lowest < block->id)) continue;
    const auto row = blocks.record(block->id);
    if (!row) connection.damaged("a row of the block table is missing");
    if (row->hash == hash) lowest = block->id;
  }
  return lowest;
}

}  // namespace dovetail::storage

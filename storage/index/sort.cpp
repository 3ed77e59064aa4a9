#include "storage/index/sort.hpp"

#include <algorithm>
#include <bit>

namespace dovetail::storage {
namespace {

/// Smaller buckets are left to the one insertion sort at the end.
constexpr std::size_t unsorted_bucket_max = 16;
constexpr int bucket_bits_max = 16;

template <std::size_t Word, class Entry>
std::uint64_t sort_word(const Entry& entry) {
  std::uint64_t word;
  std::memcpy(&word, reinterpret_cast<const char*>(&entry) + Word * sizeof word, sizeof word);
  return word;
}

template <class Entry>
void insertion_sort(std::span<Entry> entries) {
  for (std::size_t next = 1; next < entries.size(); ++next) {
    if (entries[next - 1].key < entries[next].key) continue;
    const Entry moving = entries[next];
    std::size_t at = next;
    for (; at > 0 && moving < entries[at - 1]; --at) entries[at] = entries[at - 1];
    entries[at] = moving;
  }
}

}  // namespace

// Spreads entries that agree before `Word` over about as many buckets as there are entries.
// Hashed keys are then nearly sorted. Crowded buckets are spread again, so no input is quadratic.
template <class Entry>
template <std::size_t Word>
void entry_sorter<Entry>::distribute(std::span<Entry> entries) {
  std::uint64_t lowest = ~std::uint64_t{0};
  std::uint64_t highest = 0;
  for (const Entry& entry : entries) {
    lowest = std::min(lowest, sort_word<Word>(entry));
    highest = std::max(highest, sort_word<Word>(entry));
  }
  if (lowest == highest) {
    if constexpr (Word + 1 < sizeof(Entry) / sizeof lowest) distribute<Word + 1>(entries);
    return;
  }
  const int bits = std::min<int>(std::bit_width(entries.size()), bucket_bits_max);
  const int shift = std::max(static_cast<int>(std::bit_width(highest - lowest)) - bits, 0);
  const auto bucket = [=](const Entry& entry) {
    return (sort_word<Word>(entry) - lowest) >> shift;
  };

  std::vector<std::uint32_t> starts(((highest - lowest) >> shift) + 1);
  for (const Entry& entry : entries) ++starts[bucket(entry)];
  std::vector<std::span<Entry>> crowded;
  std::uint32_t position = 0;
  for (std::uint32_t& start : starts) {
    const std::uint32_t count = start;
    if (count > unsorted_bucket_max) crowded.push_back(entries.subspan(position, count));
    start = position;
    position += count;
  }
  Entry* const spread = scratch_.data();
  for (const Entry& entry : entries) spread[starts[bucket(entry)]++] = entry;
  std::copy_n(spread, entries.size(), entries.begin());
  for (const std::span<Entry> part : crowded) distribute<Word>(part);
}

template <class Entry>
void entry_sorter<Entry>::sort_distinct(std::vector<Entry>& entries) {
  if (scratch_.size() < entries.size()) scratch_.resize(entries.size());
  if (entries.size() > unsorted_bucket_max) distribute<0>(entries);
  insertion_sort<Entry>(entries);
  entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
}

template class entry_sorter<index_entry>;
template class entry_sorter<prefix_entry>;

}  // namespace dovetail::storage

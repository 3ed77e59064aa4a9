#include "messages/chain/height_set.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dovetail {
namespace {

template <class Ranges>
auto first_reaching(Ranges& ranges, std::int64_t height) {
  return std::ranges::partition_point(ranges, [&](height_range r) { return r.last < height; });
}

}  // namespace

height_set::height_set(const std::vector<height_range>& ranges) {
  for (const height_range range : ranges) insert(range);
}

void height_set::insert(height_range range) {
  if (range.empty()) return;
  const auto begin = first_reaching(ranges_, std::int64_t{range.first} - 1);
  auto end = begin;
  for (; end != ranges_.end() && end->first <= std::int64_t{range.last} + 1; ++end) {
    range = {std::min(range.first, end->first), std::max(range.last, end->last)};
  }
  ranges_.insert(ranges_.erase(begin, end), range);
}

void height_set::erase(height_range range) {
  if (range.empty()) return;
  const auto begin = first_reaching(ranges_, range.first);
  auto end = begin;
  while (end != ranges_.end() && end->first <= range.last) ++end;
  if (begin == end) return;
  const height_range touched{begin->first, std::prev(end)->last};
  auto at = ranges_.erase(begin, end);
  if (touched.last > range.last) at = ranges_.insert(at, {range.last + 1, touched.last});
  if (touched.first < range.first) ranges_.insert(at, {touched.first, range.first - 1});
}

std::optional<height_range> height_set::range_of(block_height height) const {
  const auto found = first_reaching(ranges_, height);
  if (found == ranges_.end() || !found->contains(height)) return std::nullopt;
  return *found;
}

std::int64_t height_set::count() const {
  std::int64_t total = 0;
  for (const height_range range : ranges_) total += range.size();
  return total;
}

height_set height_set::within(height_range window) const {
  height_set result;
  for (auto at = first_reaching(ranges_, window.first);
       at != ranges_.end() && at->first <= window.last; ++at) {
    result.insert({std::max(at->first, window.first), std::min(at->last, window.last)});
  }
  return result;
}

height_set height_set::missing_from(height_range window) const {
  height_set result;
  result.insert(window);
  const height_set present = within(window);
  for (const height_range range : present.ranges()) result.erase(range);
  return result;
}

std::string to_string(height_range range) {
  if (range.first == range.last) return std::to_string(range.first);
  return fmt::format("{}-{}", range.first, range.last);
}

std::string to_string(const height_set& heights) {
  constexpr std::size_t shown_max = 8;
  const auto& ranges = heights.ranges();
  if (ranges.empty()) return "none";
  std::string text;
  for (std::size_t i = 0; i < std::min(ranges.size(), shown_max); ++i) {
    text += (i == 0 ? "" : ", ") + to_string(ranges[i]);
  }
  if (ranges.size() > shown_max) text += fmt::format(" and {} more", ranges.size() - shown_max);
  return text;
}

}  // namespace dovetail

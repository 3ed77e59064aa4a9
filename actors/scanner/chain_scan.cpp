#include "actors/scanner/chain_scan.hpp"

namespace dovetail {

void chain_scan::pass(height_range heights) {
  passed_.insert(heights);
  next_ = route_.downwards ? heights.first - 1 : heights.last + 1;
}

height_range chain_scan::next_window(height_range bounds, const height_set& skipped,
                                     block_height size) {
  if (bounds.empty()) return {};
  const block_height lap_start = route_.downwards ? bounds.last : bounds.first;
  next_ = route_.downwards ? std::min(next_, lap_start) : std::max(next_, lap_start);
  if (!bounds.contains(next_) && route_.laps) {
    next_ = lap_start;
    quiet_ = !std::exchange(found_new_, false);
    ++lap_;
  }
  if (const auto gap = skipped.range_of(next_); gap && bounds.contains(next_)) {
    pass(route_.downwards ? height_range{std::max(gap->first, bounds.first), next_}
                          : height_range{next_, std::min(gap->last, bounds.last)});
  }
  if (!bounds.contains(next_)) return {};
  return route_.downwards ? height_range{std::max(bounds.first, next_ - size + 1), next_}
                          : height_range{next_, std::min(bounds.last, next_ + size - 1)};
}

bool chain_scan::advance(height_range done, const std::vector<block_ref>& missing) {
  if (std::ranges::any_of(missing,
                          [&](const block_ref& b) { return !passed_.contains(b.height); })) {
    found_new_ = true;
    quiet_ = false;
  }
  const bool new_ground = !passed_.missing_from(done).empty();
  pass(done);
  return !quiet_ || new_ground;
}

void chain_scan::revisit(const height_set& heights) {
  for (const height_range range : heights.ranges()) {
    const height_set passed = passed_.within(range);
    if (passed.empty()) continue;
    next_ = route_.downwards ? std::max(next_, passed.ranges().back().last)
                             : std::min(next_, passed.ranges().front().first);
    passed_.erase(range);
    found_new_ = true;
    quiet_ = false;
  }
}

void chain_scan::rewind(block_height fork) {
  passed_ = passed_.within({0, fork});
  next_ = std::min(next_, route_.downwards ? fork : fork + 1);
}

void chain_scan::follow(const chain_scan& leader, block_height tip) {
  *this = leader;
  rewind(tip);
}

}  // namespace dovetail

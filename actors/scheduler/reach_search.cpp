#include "actors/scheduler/reach_search.hpp"

namespace dovetail {

void reach_search::aim(const height_set& unserved, block_height tip) {
  tip_ = tip;
  const height_set open = unserved.within({0, serves_from_ - 1});
  if (open.empty()) {
    to_ask_ = serves_from_ == unknown ? height_range{} : height_range{serves_from_, tip};
  } else if (to_ask_.size() != 1 || !open.contains(to_ask_.first) || !answers_deep_) {
    const block_height trial = choose_among(open);
    to_ask_ = {trial, trial};
  }
}

block_height reach_search::choose_among(const height_set& open) const {
  const block_height oldest = open.ranges().front().first;
  const block_height newest = open.ranges().back().last;
  if (!answers_deep_) return newest;
  if (expected_ && open.contains(*expected_)) return *expected_;
  if (expected_ && open.contains(*expected_ - 1)) return *expected_ - 1;
  if (!has_lacked_) return oldest;
  return open.within({oldest + (newest - oldest) / 2, newest}).ranges().front().first;
}

bool reach_search::delivered(block_height height) {
  if (tip_ - height <= window || height >= serves_from_) return false;
  answers_deep_ = true;
  serves_from_ = height;
  return true;
}

void reach_search::lacked(block_height height) {
  answers_deep_ |= tip_ - height > window;
  has_lacked_ = true;
  if (height >= serves_from_) serves_from_ = unknown;
}

}  // namespace dovetail

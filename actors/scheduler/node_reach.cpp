#include "actors/scheduler/node_reach.hpp"

namespace dovetail {

void node_reach::connected(const msg::tracked_node& node, instant now) {
  if (node.link.pruned != pruned_) *this = {};
  pruned_ = node.link.pruned;
  if (pruned_) {
    const bool may_ask =
        node.link.may_hold_more && (stage_ != stage::refused || pause_.is_over(now));
    stage_ = may_ask ? stage::descending : stage::refused;
    search_ = {};
    trial_ = {};
    lacks_up_to_ = -1;
    return;
  }
  if (stage_ == stage::without_second_connection) stage_ = stage::unlimited;
  if (node.link.hung_up_at >= 0 && stage_ == stage::unlimited) {
    stage_ = stage::testing;
    suspect_ = node.link.hung_up_at;
    safe_from_ = node.tip.height;
    lacks_up_to_ = -1;
  }
}

bool node_reach::retry_due(instant now) {
  if (!pause_.is_over(now)) return false;
  if (stage_ == stage::without_second_connection) {
    stage_ = pruned_ ? stage::descending : stage::unlimited;
    return true;
  }
  if (pruned_ || stage_ != stage::descending) return false;
  // An upload target is counted afresh each day.
  stage_ = stage::testing;
  suspect_ = lacks_up_to_;
  return true;
}

height_range node_reach::safe(const msg::tracked_node& node) const {
  const block_height tip = node.tip.height;
  if (node.link.pruned) return {std::max(0, tip + 1 - pruned_depth), tip};
  return {stage_ == stage::unlimited ? 0 : std::min(safe_from_, tip), tip};
}

height_range node_reach::risky() const {
  if (stage_ == stage::testing) return {0, safe_from_ - 1};
  if (stage_ != stage::descending) return {};
  return {std::max(trial_.first, lacks_up_to_ + 1), trial_.last};
}

height_range node_reach::hoped_for(const msg::tracked_node& node) const {
  return stage_ == stage::descending ? height_range{lacks_up_to_ + 1, node.tip.height}
                                     : height_range{};
}

void node_reach::aim(const height_set& unserved, block_height tip) {
  if (pruned_) {
    search_.aim(unserved.within({lacks_up_to_ + 1, tip}), tip);
    trial_ = search_.to_ask();
  } else {
    const block_height newest = unserved.empty() ? -1 : unserved.ranges().back().last;
    trial_ = {newest, newest};
  }
}

bool node_reach::delivered(block_height height) {
  if (stage_ == stage::testing && height <= suspect_) {
    *this = {};
    return true;
  }
  return pruned_ && risky().contains(height) && search_.delivered(height);
}

bool node_reach::withheld(block_height height, msg::withholding how, instant now) {
  if (how == msg::withholding::interrupted || stage_ == stage::unlimited) return false;
  if (how == msg::withholding::silence && stage_ == stage::testing) return delivered(height);
  if (how != msg::withholding::silence) pause_.begin(now);
  if (how == msg::withholding::unasked) {
    stage_ = stage::without_second_connection;
    return true;
  }
  lacks_up_to_ = std::max(lacks_up_to_, height);
  search_.lacked(height);
  if (how == msg::withholding::hung_up) stage_ = pruned_ ? stage::refused : stage::descending;
  return true;
}

}  // namespace dovetail

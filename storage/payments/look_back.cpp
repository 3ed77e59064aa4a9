#include "storage/payments/look_back.hpp"

namespace dovetail::payments {

look_back::outcome look_back::advance(const step& now, block_height first, const place& last) {
  if (place{first - 1} >= last) return {.is_over = true};
  feed_limits one_event = now.limits;
  one_event.events_per_step = 1;
  step search{now.view, now.headers, added_, now.covers, now.net, one_event, now.end, now.spends};
  if (std::exchange(node_, now.chain().node) != now.chain().node ||
      walk_->reached().at < place{first - 1} ||
      search.headers.position_of(walk_->reached()) != follow::position::on_chain) {
    walk_.emplace(search.headers.cursor_at({first - 1}));
  }
  if (walk_->reached().at >= last) return {.is_over = true};
  const block_height next = walk_->reached().at.whole_height() + 1;
  const auto saved = now.chain().saved.range_of(next);
  if (!saved) return {.lacks = next};
  walk_->advance(search, std::min(last, place{saved->last}), [](const hash256&, bool) {});
  if (search.events.empty()) return {.is_over = walk_->reached().at >= last};
  return {true, search.events.front().at("height").get<block_height>()};
}

}  // namespace dovetail::payments

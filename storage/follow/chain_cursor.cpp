#include "storage/follow/chain_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "storage/follow/position.hpp"

namespace dovetail::query {

std::optional<chain_event> chain_cursor::next(time_point now) {
  if (finished_) return {};
  const reader::snapshot current{*source_};
  if (auto removal = next_removal()) return removal;
  auto event = how_.way == direction::forwards ? next_forwards(now) : next_backwards();
  if (!event) finished_ = !how_.follow || left_.empty();
  if (const auto* block = event ? std::get_if<stored_block>(&*event) : nullptr) {
    const block_ref latest{block->height, block->hash};
    if (how_.way == direction::forwards) {
      recent_.push_back(latest);
    } else {
      recent_.push_front(latest);
    }
    if (recent_.size() > reorganisation_depth_max) {
      recent_.pop_front();
      forgot_some_ = true;
    }
  }
  return event;
}

std::optional<chain_event> chain_cursor::next_removal() {
  if (recent_.empty()) {
    if (!forgot_some_) return {};
    throw std::runtime_error{
        fmt::format("a reorganisation removed over {} of the blocks already printed: start again",
                    reorganisation_depth_max)};
  }
  const block_ref top = recent_.back();
  if (follow::position_of(*source_, node_, top) != follow::position::forked) return {};
  recent_.pop_back();
  if (how_.way == direction::forwards) left_.first = top.height;
  wait_.reset();
  return removed_block{top};
}

std::optional<chain_event> chain_cursor::next_forwards(time_point now) {
  if (left_.empty()) return {};
  const auto block = source_->nearest_block(node_, left_.first, direction::forwards);
  if (block && block->height == left_.first) {
    if (wait_ && (wait_->blocked_at == block->height || block->height > wait_->top)) wait_.reset();
    ++left_.first;
    return *block;
  }
  if (how_.follow && (!block || !has_waited_for(block->height, now))) return {};
  const block_height top = block ? block->height - 1 : source_->progress(node_).tip.height;
  const height_range gap{left_.first, std::min(left_.last, top)};
  if (gap.empty()) return {};
  left_.first = gap.last + 1;
  return chain_gap{gap};
}

bool chain_cursor::has_waited_for(block_height stored_above, time_point now) {
  if (!wait_ || stored_above > wait_->top) {
    const auto top = source_->nearest_block(node_, position::mempool, direction::backwards);
    wait_ = wait{now, left_.first, top->height};
  }
  return now - wait_->since >= gap_patience;
}

std::optional<chain_event> chain_cursor::next_backwards() {
  if (left_.empty()) return {};
  const auto block = source_->nearest_block(node_, left_.last, direction::backwards);
  if (!block || block->height < left_.last) {
    const height_range gap{std::max(left_.first, block ? block->height + 1 : 0),
                           std::min(left_.last, source_->progress(node_).tip.height)};
    left_.last = gap.first - 1;
    if (!gap.empty()) return chain_gap{gap};
    if (left_.empty()) return {};
  }
  --left_.last;
  return *block;
}

}  // namespace dovetail::query

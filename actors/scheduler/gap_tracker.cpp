#include "actors/scheduler/gap_tracker.hpp"

namespace dovetail {
namespace {

/// Moves the heights of `range` that are in `from` to `to`.
void move_heights(height_set& from, height_range range, height_set& to) {
  const height_set moved = from.within(range);
  for (const height_range part : moved.ranges()) to.insert(part);
  from.erase(range);
}

height_range capped(height_range range, block_height last) {
  return {range.first, std::min(range.last, last)};
}

}  // namespace

void gap_tracker::withheld(node_id chain, block_height height, const std::vector<node_id>& refusers,
                           instant now) {
  auto& blocks = withheld_[chain];
  if (blocks.resting.empty()) blocks.retry_at = now + retry_interval;
  blocks.heights.insert({height, height});
  blocks.resting.insert({height, height});
  blocks.refusers.insert(refusers.begin(), refusers.end());
}

void gap_tracker::rewind(node_id chain, block_height fork) {
  const auto found = withheld_.find(chain);
  if (found == withheld_.end()) return;
  found->second.heights = found->second.heights.within({0, fork});
  found->second.resting = found->second.resting.within({0, fork});
  if (found->second.heights.empty()) withheld_.erase(found);
}

bool gap_tracker::retry_due(instant now) {
  bool any = false;
  for (auto& [chain, blocks] : withheld_) {
    if (blocks.resting.empty() || now < blocks.retry_at) continue;
    blocks.resting = {};
    any = true;
  }
  return any;
}

void gap_tracker::retry_with(node_id newcomer) {
  for (auto& [chain, blocks] : withheld_) {
    if (!blocks.refusers.contains(newcomer)) blocks.resting = {};
  }
}

bool gap_tracker::update(const msg::chain_view& view, const std::vector<node_progress>& progress,
                         std::span<node_reach* const> reaches) {
  msg::gap_report fresh;
  std::map<std::size_t, prospects> missing;
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const auto& node = view.nodes[i];
    const auto stored = std::ranges::find(progress, node.node, &node_progress::node);
    if (stored == progress.end() || stored->tip != node.tip) {
      // The view and the saved ranges come by different ways; wait until they agree.
      const auto old = std::ranges::find(report_.nodes, node.node, &msg::node_gaps::node);
      if (old != report_.nodes.end()) fresh.nodes.push_back(*old);
      continue;
    }
    if (const auto own = withheld_.find(node.node); own != withheld_.end()) {
      own->second.heights.erase({0, node.floor - 1});
      for (const height_range saved : stored->saved.ranges()) own->second.heights.erase(saved);
      if (own->second.heights.empty()) withheld_.erase(own);
    }
    if (node.leader == 0) continue;
    missing[i] = sort_missing(view, node, reaches, stored->missing(node.floor));
    reaches[i]->aim(missing[i].unserved, node.tip.height);
  }
  for (auto& [i, heights] : missing) {
    auto gaps = gaps_of(view, view.nodes[i], reaches, std::move(heights));
    if (!gaps.gaps.empty() || !gaps.skipped.empty()) fresh.nodes.push_back(std::move(gaps));
  }
  std::ranges::sort(fresh.nodes, {}, &msg::node_gaps::node);
  return std::exchange(report_, fresh).nodes != fresh.nodes;
}

gap_tracker::prospects gap_tracker::sort_missing(const msg::chain_view& view,
                                                 const msg::tracked_node& node,
                                                 std::span<node_reach* const> reaches,
                                                 height_set missing) {
  prospects result{std::move(missing)};
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    if (view.nodes[i].state != link_state::ready) continue;
    height_range heights = reaches[i]->safe(view.nodes[i]);
    if (reaches[i]->is_being_tested()) heights.first = 0;
    move_heights(result.unserved, capped(heights, node.shared_up_to[i]), result.servable);
  }
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const auto& other = view.nodes[i];
    if (other.state == link_state::ready || other.genesis != node.genesis) continue;
    // A node that is not ready may have this whole chain once it is, unless it was seen on another
    // branch.
    const block_height shared = node.shared_up_to[i];
    const bool forked = shared < std::min(other.tip.height, node.tip.height);
    const block_height last = forked ? shared : node.tip.height;
    const bool may_have_all =
        !other.link.pruned || (other.link.may_hold_more && other.state != link_state::down);
    move_heights(result.unserved, {may_have_all ? 0 : last + 1 - pruned_depth, last},
                 result.unreachable);
  }
  return result;
}

msg::node_gaps gap_tracker::gaps_of(const msg::chain_view& view, const msg::tracked_node& node,
                                    std::span<node_reach* const> reaches, prospects missing) const {
  msg::node_gaps result{node.node};
  height_set& servable = missing.servable;
  height_set limited;
  height_set refused;
  const auto take_unserved = [&](height_set& into, const auto& heights_of) {
    for (std::size_t i = 0; i < view.nodes.size(); ++i) {
      if (view.nodes[i].state != link_state::ready) continue;
      move_heights(missing.unserved,
                   capped(heights_of(*reaches[i], view.nodes[i]), node.shared_up_to[i]), into);
    }
  };
  take_unserved(servable, [](const node_reach& reach, const auto&) { return reach.risky(); });
  // The scans pass over heights that a node will be asked for later, but those are not reported as
  // a gap.
  take_unserved(result.skipped,
                [](const node_reach& reach, const auto& other) { return reach.hoped_for(other); });
  take_unserved(limited, [](const node_reach& reach, const auto& other) {
    return reach.is_at_upload_limit() ? height_range{0, other.tip.height} : height_range{};
  });
  for (std::size_t i = 0; i < view.nodes.size(); ++i) {
    const auto& other = view.nodes[i];
    const block_height shared = node.shared_up_to[i];
    const auto theirs = withheld_.find(other.node);
    if (theirs == withheld_.end()) continue;
    for (const height_range range : theirs->second.heights.ranges()) {
      move_heights(servable, capped(range, shared), refused);
    }
    for (const height_range range : theirs->second.resting.ranges()) {
      const height_set resting = refused.within(capped(range, shared));
      for (const height_range part : resting.ranges()) result.skipped.insert(part);
    }
  }

  for (const auto& [heights, reason] :
       {std::pair{&missing.unserved, gap_reason::pruned},
        std::pair{&missing.unreachable, gap_reason::unreachable},
        std::pair{&limited, gap_reason::upload_limit}, std::pair{&refused, gap_reason::withheld}}) {
    for (const height_range range : heights->ranges()) {
      result.gaps.push_back({range.first, range.last, reason});
      if (reason != gap_reason::withheld) result.skipped.insert(range);
    }
  }
  std::ranges::sort(result.gaps, {}, &gap::first);
  return result;
}

bool gap_tracker::skips(node_id chain, block_height height) const {
  const auto gaps = std::ranges::find(report_.nodes, chain, &msg::node_gaps::node);
  return gaps != report_.nodes.end() && gaps->skipped.contains(height);
}

}  // namespace dovetail

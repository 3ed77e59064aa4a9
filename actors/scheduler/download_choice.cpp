#include "actors/scheduler/download_choice.hpp"

namespace dovetail {
namespace {

using queue_end = download_board::queue_end;

class chooser {
public:
  chooser(download_board& board, instant now) : board_{board}, now_{now} {}

  // A tip does not wait for room in a pipeline: it goes to whichever node will deliver it first.
  void place_tips() {
    for (const hash256& hash : std::exchange(board_.tips, {})) {
      wanted_block* block = live(hash, lane::tip);
      if (block == nullptr) continue;
      block_source* best = nullptr;
      const auto rank = [&](const block_source& source) {
        return std::pair{!source.pace.measured(), source.pace.finish_time(lane::tip, now_)};
      };
      for (auto& [node, source] : board_.sources) {
        if (source.stalled || !board_.can_serve(source, *block)) continue;
        if (!source.pace.measured() && source.pace.depth() > 0) continue;
        if (best == nullptr || rank(source) < rank(*best)) best = &source;
      }
      if (best == nullptr) {
        board_.tips.push_back(hash);
      } else {
        board_.claim(hash, *block, *best);
      }
    }
  }

  void fill_pipelines() {
    for (auto& [key, queue] : board_.queues) trim(queue, key.second);
    std::vector<block_source*> open;
    for (auto& [node, source] : board_.sources) {
      if (source.usable() && source.pace.has_room_for_batch()) open.push_back(&source);
    }
    while (!open.empty()) {
      const auto soonest = std::ranges::min_element(open, {}, [&](const block_source* source) {
        return source->pace.finish_time(lane::tails, now_);
      });
      if (!give_block_to(**soonest) || !(*soonest)->pace.has_room_for_block()) open.erase(soonest);
    }
  }

private:
  /// The block, if it is still queued in this lane. One that nobody can serve is in a gap, and is
  /// forgotten until the gap closes.
  wanted_block* live(const hash256& hash, lane from) {
    wanted_block* block = board_.find(hash);
    if (block == nullptr || block->now != wanted_block::stage::queued || block->from != from) {
      return nullptr;
    }
    if (board_.anyone_can_serve(*block)) return block;
    board_.blocks.erase(hash);
    return nullptr;
  }

  wanted_block* trim(block_queue& queue, lane from, queue_end end = queue_end::front) {
    const bool front = end == queue_end::front;
    while (!queue.hashes.empty()) {
      if (auto* block = live(front ? queue.hashes.front() : queue.hashes.back(), from))
        return block;
      front ? queue.hashes.pop_front() : queue.hashes.pop_back();
    }
    return nullptr;
  }

  // Heads gets three turns in four, and all of a node's room but tails' share.
  bool give_block_to(block_source& source) {
    const auto& unsaved = source.unsaved;
    if (unsaved[0] + unsaved[1] + unsaved[2] >= unsaved_per_node_max) return false;
    const bool within_share = source.unsaved_in(lane::tails) < tails_share;
    const bool tails_turn = ++source.picks % 4 == 0 && within_share;
    if (tails_turn && give_from(lane::tails, source)) return true;
    if (give_from(lane::heads, source)) return true;
    const auto share = source.pace.depth(lane::heads) > 0 ? tails_share : tails_share_while_saving;
    const bool may_go =
        source.unsaved_in(lane::tails) < share || source.unsaved_in(lane::heads) == 0;
    return may_go && give_from(lane::tails, source);
  }

  // Chains take turns at each node, starting after the one it served last.
  bool give_from(lane from, block_source& source) {
    node_id& last_chain = source.last_chain[static_cast<std::size_t>(from)];
    auto at = board_.queues.upper_bound({last_chain, lane::tails});
    for (std::size_t left = board_.queues.size(); left > 0; --left, ++at) {
      if (at == board_.queues.end()) at = board_.queues.begin();
      if (at->first.second != from || !give_from(at->second, from, source)) continue;
      last_chain = at->first.first;
      return true;
    }
    return false;
  }

  // A queue runs in height order, so what a pruned or lagging node has lies at one of its ends.
  bool give_from(block_queue& queue, lane from, block_source& source) {
    for (const queue_end end : {queue_end::front, queue_end::back}) {
      const bool front = end == queue_end::front;
      wanted_block* block = trim(queue, from, end);
      if (block == nullptr) return false;
      if (!board_.can_serve(source, *block) || another_is_sooner(source, *block, queue)) continue;
      board_.claim(front ? queue.hashes.front() : queue.hashes.back(), *block, source);
      front ? queue.hashes.pop_front() : queue.hashes.pop_back();
      return true;
    }
    return false;
  }

  /// Whether another node would finish the whole queue before `source` finished this block.
  bool another_is_sooner(const block_source& source, const wanted_block& block,
                         const block_queue& queue) const {
    const node_pace& pace = source.pace;
    if (!pace.measured()) return false;
    const bool remeasure = pace.depth() == 0 && now_ - pace.last_arrival() >= remeasure_interval;
    if (remeasure && block.from == lane::tails) return false;
    const duration own = pace.finish_time(block.from, now_);
    return std::ranges::any_of(board_.sources, [&](const auto& entry) {
      const block_source& other = entry.second;
      if (&other == &source || other.stalled || !other.pace.measured()) return false;
      const duration rest = other.pace.block_time(block.from) * (std::ssize(queue.hashes) - 1);
      return other.pace.finish_time(block.from, now_) + rest < own &&
             board_.can_serve(other, block);
    });
  }

  download_board& board_;
  instant now_;
};

}  // namespace

void choose_downloads(download_board& board, instant now) {
  chooser choice{board, now};
  choice.place_tips();
  choice.fill_pipelines();
}

}  // namespace dovetail

#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

#include "actors/scheduler/gap_tracker.hpp"
#include "actors/scheduler/node_pace.hpp"

namespace dovetail {

/// A block that the scheduler knows of.
struct wanted_block {
  enum class stage { queued, claimed, requested, buffered, saved };

  block_height height = 0;
  /// A node whose chain has it; 0 once a reorganisation has left it on none.
  node_id chain = 0;
  branch_id branch;
  lane from = lane::tails;
  stage now = stage::queued;
  /// The node it is claimed for or requested from; kept until it is saved.
  node_id source = 0;
  /// Non-zero while the buffer has its claim or reservation.
  ticket_id ticket;
  std::int64_t known_size = 0;
  /// Multiplies the stall time. It grows when the block loses its reservation to a stall, so that a
  /// node which is merely slow can deliver it in the end.
  std::int32_t patience = 1;
  std::vector<node_id> refusers;
};

/// A node as a place to download from.
struct block_source {
  msg::tracked_node view;
  /// Its place in the view.
  std::size_t position = 0;
  node_pace pace;
  node_reach reach;
  /// Blocks from claim to commit, by lane.
  std::array<std::int64_t, 3> unsaved{};
  bool stalled = false;
  bool hedge_logged = false;
  /// Until then, another stall is part of the last one and is not logged.
  instant quiet_until{};
  instant next_probe{};
  /// For taking lanes and chains in turn.
  std::int64_t picks = 0;
  std::array<node_id, 3> last_chain{};

  bool ready() const { return view.state == link_state::ready; }
  bool is_risky(block_height height) const { return height < reach.safe(view).first; }
  bool usable() const { return ready() && !stalled; }
  std::int64_t& unsaved_in(lane from) { return unsaved[static_cast<std::size_t>(from)]; }
};

/// One scanner's blocks on one chain. A block that is no longer queued is removed only when its
/// turn comes.
struct block_queue {
  std::deque<hash256> hashes;
  /// The scanner's last batch, while the scanner still waits to hear that the queue has room.
  batch_id unanswered_batch;
};

/// Every wanted block and every node, and the bookkeeping of moving a block between stages.
struct download_board {
  /// Adding one may move the others.
  boost::unordered_flat_map<hash256, wanted_block, std::hash<hash256>> blocks;
  std::map<node_id, block_source> sources;
  std::map<std::pair<node_id, lane>, block_queue> queues;
  std::deque<hash256> tips;
  /// To be sent to the buffer at the end of the turn.
  std::vector<msg::reservation> releases;
  std::map<node_id, std::vector<msg::claim>> claims;
  ticket_id next_ticket = ticket_id::first();

  wanted_block* find(const hash256& hash);
  block_source* find(node_id node);
  /// Whether `source` is ready and may be asked for the block, stalled or not.
  bool can_serve(const block_source& source, const wanted_block& block) const;
  bool anyone_can_serve(const wanted_block& block) const;

  enum class queue_end { front, back };
  void enqueue(const hash256& hash, wanted_block& block, queue_end end);
  void claim(const hash256& hash, wanted_block& block, block_source& source);
  /// Gives back its place in the buffer.
  void release(const hash256& hash, wanted_block& block);
  /// Releases it and takes it off its node's account. Its stage is then the caller's to set.
  void withdraw(const hash256& hash, wanted_block& block);
  /// Sorted by height, since nothing sent may depend on the order of a hash table.
  std::vector<hash256> select(const std::function<bool(const wanted_block&)>& wanted) const;
};

}  // namespace dovetail

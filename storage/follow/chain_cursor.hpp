#pragma once

#include <chrono>
#include <deque>
#include <variant>

#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// Heights of the node's chain whose blocks are not stored.
struct chain_gap {
  height_range heights;
};

/// A block that was handed out and has since left the node's chain.
struct removed_block {
  block_ref block;
};

using chain_event = std::variant<stored_block, chain_gap, removed_block>;

/// Walks one node's chain in constant memory. Each call may be made in a later snapshot.
///
/// 1. Every height in range, up to the tip, comes once: as a block or as part of a gap.
/// 2. Blocks that a reorganisation took away are reported newest first, and a forwards walk goes
///    on from the fork.
/// 3. A following cursor waits at a gap, since blocks are saved out of order. It reports the gap
///    only once a later block has been stored for `gap_patience` and the gap has not moved.
class chain_cursor {
public:
  using time_point = std::chrono::steady_clock::time_point;
  static constexpr std::chrono::seconds gap_patience{5};
  /// A deeper reorganisation of the blocks handed out makes `next` throw.
  static constexpr std::size_t reorganisation_depth_max = 100'000;

  struct options {
    height_range heights{0, std::numeric_limits<block_height>::max() - 1};
    direction way = direction::forwards;
    /// Forwards only.
    bool follow = false;
  };

  chain_cursor(reader& source, node_id node, const options& how)
      : source_{&source}, node_{node}, how_{how}, left_{how.heights} {}

  /// Nothing at the end, or when a following cursor has to wait. Only that one needs the time.
  std::optional<chain_event> next(time_point now = {});
  bool finished() const { return finished_; }
  /// If so, the next event may come without a commit, once the patience runs out.
  bool waits_at_gap() const { return wait_.has_value(); }

private:
  std::optional<chain_event> next_removal();
  std::optional<chain_event> next_forwards(time_point now);
  std::optional<chain_event> next_backwards();
  bool has_waited_for(block_height stored_above, time_point now);

  reader* source_;
  node_id node_;
  options how_;
  height_range left_;
  bool finished_ = false;

  /// The highest blocks handed out, by rising height.
  std::deque<block_ref> recent_;
  bool forgot_some_ = false;

  /// Since when it has waited and for which height, and the highest block that was stored then.
  struct wait {
    time_point since;
    block_height blocked_at = 0;
    block_height top = 0;
  };
  std::optional<wait> wait_;
};

}  // namespace dovetail::query

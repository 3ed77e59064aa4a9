#pragma once

#include <limits>

#include "messages/chain/height_set.hpp"

namespace dovetail {

/// Finds the lowest wanted block that a pruned node serves, with one trial request at a time.
///
/// 1. Without the `noban` permission a node hangs up when asked for a block more than `window`
/// under
///    its tip. So until it has answered for such a block, the newest is tried, and none is missed.
/// 2. After that it tries where RPC said that the node's blocks begin, then the oldest, and then
///    halves what is left.
/// 3. If the node later lacks a block above that, it has been pruned again, and the search goes on.
class reach_search {
public:
  static constexpr block_height window = 290;

  /// `unserved` are the missing heights that no node is sure to have, and that this one has not
  /// been shown to lack.
  void aim(const height_set& unserved, block_height tip);
  void expect(block_height first_kept) { expected_ = first_kept; }
  /// Returns whether that was news.
  bool delivered(block_height height);
  void lacked(block_height height);

  /// The trial, or once the search is over, everything that the node is taken to have.
  height_range to_ask() const { return to_ask_; }

private:
  static constexpr block_height unknown = std::numeric_limits<block_height>::max() - 1;

  block_height choose_among(const height_set& open) const;

  block_height tip_ = -1;
  bool answers_deep_ = false;
  bool has_lacked_ = false;
  block_height serves_from_ = unknown;
  std::optional<block_height> expected_;
  height_range to_ask_;
};

}  // namespace dovetail

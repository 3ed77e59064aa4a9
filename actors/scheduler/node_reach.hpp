#pragma once

#include "actors/scheduler/reach_search.hpp"
#include "actors/shell/growing_pause.hpp"

namespace dovetail {

/// A pruned node is asked for this many blocks, its tip included, without risk.
inline constexpr block_height pruned_depth = 288;

/// How far down its chain a node serves blocks, and over which connection they are asked for.
///
/// 1. A pruned node may have more than it promises. If no other node has the blocks of a gap, a
///    `reach_search` finds how many of them it has.
/// 2. A node that has reached `maxuploadtarget` hangs up when asked for an old block, which at
///    first looks like any lost connection. So old blocks move to the second connection until one
///    as old has come. If the node hangs up there too, it is asked for the newest missing
///    block, one at a time, so that the next hang-up shows where the limit is.
class node_reach {
public:
  static constexpr duration pause_min = 1min;
  static constexpr duration pause_max = 1h;

  void connected(const msg::tracked_node& node, instant now);
  /// Tries again what is due, and says whether anything was.
  bool retry_due(instant now);
  void retry_now() { pause_.reset(); }

  /// What may be asked for over the first connection, and over the second.
  height_range safe(const msg::tracked_node& node) const;
  height_range risky() const;
  /// Whether an upload limit is only suspected. The node is then assumed to have all of `risky()`.
  /// At other times `aim` chooses that range.
  bool is_being_tested() const { return stage_ == stage::testing; }
  /// Heights that it has not been shown to lack, and will be asked for in turn.
  height_range hoped_for(const msg::tracked_node& node) const;
  bool is_at_upload_limit() const { return !pruned_ && stage_ != stage::unlimited; }

  /// `unserved` are the missing heights of its chain that no node is sure to have.
  void aim(const height_set& unserved, block_height tip);
  /// Where the node's RPC says that its blocks begin.
  void expect(block_height first_kept) { search_.expect(first_kept); }
  /// These two are about risky requests. They return whether the gaps may have changed.
  bool delivered(block_height height);
  bool withheld(block_height height, msg::withholding how, instant now);

private:
  enum class stage { unlimited, testing, descending, refused, without_second_connection };

  stage stage_ = stage::unlimited;
  bool pruned_ = false;
  /// Unless it is pruned: the lowest height that is surely recent.
  block_height safe_from_ = 0;
  /// While testing, a block at or under this height proves that the node has no upload limit.
  block_height suspect_ = -1;
  block_height lacks_up_to_ = -1;
  height_range trial_;
  reach_search search_;
  growing_pause pause_{pause_min, pause_max};
};

}  // namespace dovetail

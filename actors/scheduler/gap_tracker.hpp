#pragma once

#include <map>
#include <set>

#include "actors/shell/turn.hpp"

namespace dovetail {

/// A pruned node is asked for this many blocks, its tip included.
inline constexpr block_height pruned_depth = 288;

/// The heights of `node`'s own chain that it may be asked for.
height_range servable_by(const msg::tracked_node& node);

/// Works out which missing blocks no node can serve, and when to try them again.
///
/// Pruned and unreachable gaps follow from the view alone, so they open and close with it.
/// Withheld ones are remembered.
class gap_tracker {
public:
  static constexpr duration retry_interval = 10s;

  void withheld(node_id chain, block_height height, const std::vector<node_id>& refusers,
                instant now);
  /// Forgets a chain's heights above `fork`.
  void rewind(node_id chain, block_height fork);
  /// Tries again what is due, and says whether anything was.
  bool retry_due(instant now);
  /// Tries again whatever `newcomer` has not itself withheld.
  void retry_with(node_id newcomer);
  void retry_all() { retry_with(0); }
  bool awaits_retry() const { return !withheld_.empty(); }

  /// Returns whether the report has changed.
  bool update(const msg::chain_view& view, const std::vector<node_progress>& progress);
  const msg::gap_report& report() const { return report_; }
  bool skips(node_id chain, block_height height) const;

private:
  struct withheld_blocks {
    height_set heights;
    /// Those that are not being tried again at the moment.
    height_set resting;
    std::set<node_id> refusers;
    instant retry_at{};
  };

  msg::node_gaps gaps_of(const msg::chain_view& view, const msg::tracked_node& node,
                         const height_set& missing) const;

  std::map<node_id, withheld_blocks> withheld_;
  msg::gap_report report_;
};

}  // namespace dovetail

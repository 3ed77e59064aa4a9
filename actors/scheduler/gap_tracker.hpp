#pragma once

#include <map>
#include <set>

#include "actors/scheduler/node_reach.hpp"

namespace dovetail {

/// Works out which missing blocks no node can serve, and when to try them again.
///
/// Pruned and unreachable gaps follow from the view and the nodes' reach, so they open and close
/// with it. Withheld ones are remembered.
class gap_tracker {
public:
  static constexpr duration retry_interval = 10s;

  void withheld(node_id chain, block_height height, const std::vector<node_id>& refusers,
                instant now);
  /// Forgets a chain's heights above `fork`.
  void rewind(node_id chain, block_height fork);
  /// Tries again what is due, and says whether anything was.
  bool retry_due(instant now);
  /// A node has become ready, so withheld blocks are tried again, unless that very node withheld
  /// them.
  void retry_with(node_id newcomer);
  void retry_all() { retry_with(0); }
  bool awaits_retry() const { return !withheld_.empty(); }

  /// `reaches` has one for each node of the view, in its order, and each is told what to try next.
  /// Returns whether the report has changed.
  bool update(const msg::chain_view& view, const std::vector<node_progress>& progress,
              std::span<node_reach* const> reaches);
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

  /// A chain's missing heights, by who could serve them.
  struct prospects {
    height_set unserved;
    height_set servable;
    height_set unreachable;
  };

  static prospects sort_missing(const msg::chain_view& view, const msg::tracked_node& node,
                                std::span<node_reach* const> reaches, height_set missing);
  msg::node_gaps gaps_of(const msg::chain_view& view, const msg::tracked_node& node,
                         std::span<node_reach* const> reaches, prospects missing) const;

  std::map<node_id, withheld_blocks> withheld_;
  msg::gap_report report_;
};

}  // namespace dovetail

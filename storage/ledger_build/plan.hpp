#pragma once

// Which segment a node's chain needs next.
//
// 1. A reorganisation voids the segments that reach above its fork. So a segment that ends at the
//    dth block from the top spans at most d blocks, up to the sixth, and then d(d - 5)^3.
// 2. No segment spans the point where a nearby node's chain ends or leaves this one. So the two
//    share all that lies below.
// 3. Two neighbours are merged once the lower is at most 8 times the size of the upper.
// 4. New blocks are added on top, which takes a look-up for each input. If they are a fiftieth of
//    the chain, starting again from genesis is quicker, since that needs none.

#include "storage/ledger_build/job.hpp"

namespace dovetail::ledger {

/// Where the segments of one node's chain may begin and end.
class span_rule {
public:
  /// `others` are the other nodes that could share its segments.
  span_rule(query::node_view& chain, std::span<const query::stored_node> others);

  bool allows(std::int64_t first, std::int64_t last) const;
  /// The highest end up to `last` that it allows.
  std::int64_t highest_end(std::int64_t first, std::int64_t last) const;

private:
  block_height tip_;
  /// The highest block that each of the others shares.
  std::vector<block_height> partings_;
};

/// The result has no id yet. `settled` is the node's stack.
std::optional<segment> plan_pass(query::node_view& chain, const stack& settled,
                                 const span_rule& spans, const build_limits& limits);
/// The lowest two segments that are due to be merged.
std::optional<stack> plan_merge(const stack& settled, const span_rule& spans);
/// What merging them gives.
segment joined(const stack& parts);
/// The blocks from `first`, up to `last` or as many as fit `bytes_max`, and at least one.
segment blocks_from(query::node_view& chain, std::int64_t first, std::int64_t last,
                    std::int64_t bytes_max = INT64_MAX);

}  // namespace dovetail::ledger

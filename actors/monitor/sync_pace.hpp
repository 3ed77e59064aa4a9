#pragma once

#include <deque>

#include "actors/shell/turn.hpp"

namespace dovetail {

/// How fast one chain is being saved, and how long the rest will take.
///
/// 1. The rest is weighed in bytes. Missing blocks are taken to grow from the saved ones under them
///    to the saved ones above, along a curve like the one that the chain has followed so far.
/// 2. Small blocks come at few bytes a second. So while those to come are much larger than the
///    present ones, they are expected at the best rate that has been seen.
/// 3. Rates are measured from one commit to another, so the time left does not climb during a wait.
///    Once the wait is longer than usual there is no rate and no time left.
class sync_pace {
public:
  static constexpr duration window = 10s;
  static constexpr duration wait_min = 2s;

  /// `sizes` are those of this chain, lowest first.
  void note(const height_set& saved, std::vector<size_sample> sizes, instant now);

  double blocks_per_second(instant now) const;
  std::optional<std::int64_t> seconds_left(const height_set& to_come, instant now) const;

private:
  struct reading {
    instant time;
    double blocks = 0;
    double bytes = 0;
  };

  double size_at(double height) const;
  double bytes_in(const height_set& heights) const;
  /// From the first reading to the last. Nothing while no blocks are coming.
  std::optional<reading> recent(instant now) const;

  std::optional<height_set> saved_;
  std::vector<size_sample> sizes_;
  std::deque<reading> readings_;
  double best_bytes_per_second_ = 0;
};

}  // namespace dovetail

#pragma once

#include "actors/shell/turn.hpp"

namespace dovetail {

/// Keeps something that went wrong from being tried again at once. Each failure doubles the wait.
class growing_pause {
public:
  growing_pause(duration first, duration longest)
      : first_{first}, longest_{longest}, next_{first} {}

  /// Returns how long it is.
  duration begin(instant now) {
    until_ = now + next_;
    return std::exchange(next_, std::min(next_ * 2, longest_));
  }
  bool is_over(instant now) const { return now >= until_; }
  void reset() { *this = {first_, longest_}; }

private:
  duration first_;
  duration longest_;
  duration next_;
  instant until_ = instant::min();
};

}  // namespace dovetail

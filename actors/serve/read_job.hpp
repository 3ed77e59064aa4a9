#pragma once

#include "actors/serve/read_task.hpp"

namespace dovetail::serve {

/// Tasks of one desk that a thread runs together. Most take less time than a snapshot does to open.
struct read_job {
  /// A job ends after this long, and the tasks that it did not reach keep their places.
  static constexpr duration slice = std::chrono::milliseconds{5};

  read_lane lane = read_lane::requests;
  /// A task that runs longer starts again in the slow lane.
  duration quick_time{};
  std::vector<read_task> tasks;

  /// Moves each task on as far as it can. `open` may throw. `base` has the clock and the gate.
  void run(const std::function<query::reader&()>& open, query::deadline base);
};

/// Sends tasks of one desk back to it.
void hand_back(std::vector<read_task> ended);

}  // namespace dovetail::serve

#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>

#include "storage/core/reader_gate.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::query {

/// When a query must give up.
struct deadline {
  using time_point = std::chrono::steady_clock::time_point;

  time_point time = time_point::max();
  /// Either of these may end it sooner, from another thread.
  const std::atomic<bool>* abandoned = nullptr;
  const storage::reader_gate* gate = nullptr;
  /// A read's time limits all go by this clock, so that a simulation can hand it another.
  time_point (*now)() = std::chrono::steady_clock::now;

  /// The same, but no later than `step` from now.
  deadline within(time_point::duration step) const {
    deadline sooner = *this;
    sooner.time = std::min(time, now() + step);
    return sooner;
  }
  bool is_time_up() const { return now() >= time; }
  bool passed() const {
    return (abandoned != nullptr && *abandoned) || (gate != nullptr && gate->is_evicting()) ||
           is_time_up();
  }
};

/// While it lives, the reader's SQL throws `fault::interrupted` once the deadline has passed.
class interrupter {
public:
  interrupter(reader& source, const deadline& limit);
  interrupter(const interrupter&) = delete;
  interrupter& operator=(const interrupter&) = delete;
  ~interrupter();

private:
  reader& source_;
  deadline limit_;
};

}  // namespace dovetail::query

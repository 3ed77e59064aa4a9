#pragma once

#include <atomic>
#include <chrono>

#include "storage/core/reader_gate.hpp"
#include "storage/read/reader.hpp"

namespace dovetail::query {

/// When a query must give up.
struct deadline {
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::time_point::max();
  /// Either of these may end it sooner, from another thread.
  const std::atomic<bool>* abandoned = nullptr;
  const storage::reader_gate* gate = nullptr;

  bool is_time_up() const { return std::chrono::steady_clock::now() >= time; }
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

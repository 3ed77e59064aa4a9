#pragma once

#include <chrono>
#include <thread>

namespace dovetail::rig {

/// Long enough for a busy machine: only a failure ever waits this long.
inline constexpr std::chrono::seconds patience{90};

/// Whether `condition` came true within `timeout`. The pause between tries grows to `pause_max`.
template <class Condition>
[[nodiscard]] bool wait_until(Condition&& condition, std::chrono::milliseconds timeout = patience,
                              std::chrono::milliseconds pause_max = std::chrono::milliseconds{
                                  100}) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  for (std::chrono::milliseconds pause{1}; !condition(); pause = std::min(pause * 2, pause_max)) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(pause);
  }
  return true;
}

}  // namespace dovetail::rig

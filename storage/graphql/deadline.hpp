#pragma once

#include <atomic>
#include <chrono>

namespace dovetail::graphql {

/// When a query must give up.
struct deadline {
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::time_point::max();
  /// Another thread may set it to end the query sooner.
  const std::atomic<bool>* abandoned = nullptr;

  bool passed() const {
    return (abandoned != nullptr && *abandoned) || std::chrono::steady_clock::now() >= time;
  }
};

}  // namespace dovetail::graphql

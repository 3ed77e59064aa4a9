#pragma once

#include <memory>
#include <string>

namespace dovetail::cli {

/// Standard error, written by a thread of its own, so that a pipe that nobody reads or a paused
/// terminal holds up nothing else. Thread-safe.
class error_stream {
public:
  static constexpr std::size_t waiting_bytes_max = 256'000;

  error_stream();

  /// Returns false, having dropped `text`, if too much is waiting.
  bool write(const std::string& text);
  /// Waits a second at most.
  void flush();

private:
  struct queue;
  std::shared_ptr<queue> queue_;
};

}  // namespace dovetail::cli

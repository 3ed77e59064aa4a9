#pragma once

#include <chrono>
#include <string_view>

namespace dovetail::cli {

/// One line on a terminal's standard error that says how far a job has come. It appears only once
/// the job has been silent for a second, and leaves nothing behind.
class progress_line {
public:
  progress_line() = default;
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;
  ~progress_line() { erase(); }

  void show(std::string_view stage, std::int64_t done, std::int64_t total);
  /// Call it before anything else is printed to the terminal.
  void erase();

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::seconds silence{1};
  static constexpr std::chrono::milliseconds interval{200};

  clock::time_point start_ = clock::now();
  clock::time_point due_ = start_ + silence;
  std::size_t width_ = 0;
};

}  // namespace dovetail::cli

#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "tools/cli/terminal/live_display.hpp"

namespace dovetail::cli {

/// Says on standard error how far a long job has come. A terminal gets a bar, which appears only
/// once the job has been silent for a second, and leaves nothing behind. Anything else gets a line
/// every few seconds. Pass it as a callback with `std::ref`.
class job_progress {
public:
  /// What the numbers count. Those of `work` would mean nothing to a user, and are not shown.
  enum class unit { items, bytes, work };

  /// With a `verb`, each stage is announced in a line that stays. Without one, the bar names it.
  explicit job_progress(unit counted, std::string verb = {});
  ~job_progress() { erase(); }

  /// `total` is 0 for a stage that cannot be measured.
  void operator()(std::string_view stage, std::int64_t done, std::int64_t total);
  /// Call it before anything else is printed to the terminal.
  void erase();

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds silence{1000};
  static constexpr std::chrono::milliseconds bar_interval{200};
  static constexpr std::chrono::milliseconds line_interval{5000};

  void announce(std::int64_t total);
  std::string amount(std::int64_t count) const;
  std::string figures(std::int64_t done, std::int64_t total, clock::time_point now) const;

  unit unit_;
  std::string verb_;
  bool is_on_terminal_;
  live_display bar_;
  std::string stage_;
  clock::time_point job_began_ = clock::now();
  clock::time_point stage_began_;
  clock::time_point due_;
};

}  // namespace dovetail::cli

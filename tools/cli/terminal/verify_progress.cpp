#include "tools/cli/terminal/verify_progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <memory>

#include "messages/figures.hpp"
#include "tools/cli/terminal/live_display.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

class job_progress {
public:
  explicit job_progress(std::string verb) : verb_{std::move(verb)} {}

  void operator()(std::string_view stage, std::int64_t done, std::int64_t total) {
    const clock::time_point now = clock::now();
    if (stage != stage_) begin(stage, total, now);
    if (total <= 0 || (now < due_ && !(bar_ && done == total))) return;
    const double share =
        std::clamp(static_cast<double>(done) / static_cast<double>(total), 0.0, 1.0);
    std::string text =
        fmt::format("{}% ({} of {})", std::floor(100 * share), amount(done), amount(total));
    if (now - began_ >= line_interval && share > 0 && share < 1) {
      const std::chrono::duration<double> left = (now - began_) * (1 - share) / share;
      text += fmt::format(", about {} left", time_in_words(std::llround(left.count())));
    }
    bar_ ? bar_->show({fmt::format("  [{}] {}", bar_of(share), text)}) : print_notice("  " + text);
    due_ = now + (bar_ ? bar_interval : line_interval);
  }

private:
  using clock = std::chrono::steady_clock;
  static constexpr std::chrono::milliseconds line_interval{5000};
  static constexpr std::chrono::milliseconds bar_interval{100};

  void begin(std::string_view stage, std::int64_t total, clock::time_point now) {
    stage_ = stage;
    began_ = now;
    print_notice(total <= 0   ? fmt::format("{} {}", verb_, stage)
                 : is_bytes() ? fmt::format("{} {}", verb_, amount(total))
                              : fmt::format("{} {} {}", verb_, amount(total), stage));
    // A new display leaves the last stage's bar standing.
    if (live_display::is_terminal(STDERR_FILENO)) {
      bar_ = std::make_shared<live_display>(STDERR_FILENO, [](const std::string& text) {
        return std::fputs(text.c_str(), stderr) >= 0;
      });
    }
    due_ = bar_ ? now : now + line_interval;
  }

  bool is_bytes() const { return stage_ == "bytes"; }
  std::string amount(std::int64_t count) const {
    return is_bytes() ? size_in_words(count) : with_separators(count);
  }

  static std::string bar_of(double share) {
    constexpr int columns = 24;
    std::string bar;
    for (int column = 1; column <= columns; ++column) bar += column <= share * columns ? "█" : "·";
    return bar;
  }

  std::string verb_;
  std::string stage_;
  clock::time_point began_;
  clock::time_point due_;
  std::shared_ptr<live_display> bar_;
};

}  // namespace

storage::progress_callback progress_lines(std::string verb) {
  return job_progress{std::move(verb)};
}

}  // namespace dovetail::cli

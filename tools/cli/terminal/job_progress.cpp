#include "tools/cli/terminal/job_progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <utility>

#include "messages/figures.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {
namespace {

std::string job_bar(std::int64_t done, std::int64_t total) {
  constexpr int columns = 24;
  std::string bar;
  for (int column = 1; column <= columns; ++column)
    bar += column * total <= done * columns ? "█" : "·";
  return bar;
}

}  // namespace

job_progress::job_progress(unit counted, std::string verb)
    : unit_{counted},
      verb_{std::move(verb)},
      is_on_terminal_{live_display::is_terminal(STDERR_FILENO)},
      bar_{STDERR_FILENO,
           [](const std::string& text) { return std::fputs(text.c_str(), stderr) >= 0; }} {
  erase();
}

void job_progress::operator()(std::string_view stage, std::int64_t done, std::int64_t total) {
  const clock::time_point now = clock::now();
  if (stage != stage_) {
    stage_ = stage;
    stage_began_ = now;
    if (!verb_.empty()) announce(total);
  }
  if (total <= 0 || now < due_) return;
  due_ = now + (is_on_terminal_ ? bar_interval : line_interval);
  const std::string label = verb_.empty() ? stage_ + ": " : "  ";
  const std::string text = figures(std::clamp<std::int64_t>(done, 0, total), total, now);
  if (!is_on_terminal_) return print_notice(label + text);
  flush_output();
  bar_.show({fmt::format("{}[{}] {}", label, job_bar(done, total), text)});
}

void job_progress::erase() {
  due_ = clock::now() + (is_on_terminal_ ? silence : line_interval);
  bar_.show({});
}

void job_progress::announce(std::int64_t total) {
  erase();
  const std::string size = total > 0 ? amount(total) + (unit_ == unit::bytes ? " of " : " ") : "";
  print_notice(fmt::format("{} {}{}", verb_, size, stage_));
}

std::string job_progress::amount(std::int64_t count) const {
  return unit_ == unit::bytes ? size_in_words(count) : with_separators(count);
}

std::string job_progress::figures(std::int64_t done, std::int64_t total,
                                  clock::time_point now) const {
  using seconds = std::chrono::duration<double>;
  const auto in_words = [](seconds time) { return time_in_words(std::llround(time.count())); };
  const std::int64_t percent = 100 * done / total;
  // A query may go through a stage many times, so its pace says nothing of the time left.
  if (unit_ == unit::work) return fmt::format("{}%, after {}", percent, in_words(now - job_began_));
  std::string text = fmt::format("{}% ({} of {})", percent, amount(done), amount(total));
  if (now - stage_began_ >= line_interval && done > 0 && done < total) {
    const double ratio = static_cast<double>(total - done) / static_cast<double>(done);
    text += fmt::format(", about {} left", in_words((now - stage_began_) * ratio));
  }
  return text;
}

}  // namespace dovetail::cli

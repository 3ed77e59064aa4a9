#include "tools/cli/terminal/progress_line.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/figures.hpp"
#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {

void progress_line::show(std::string_view stage, std::int64_t done, std::int64_t total) {
  const clock::time_point now = clock::now();
  if (now < due_) return;
  due_ = now + interval;
  flush_output();
  const std::string text = fmt::format(
      "{}: {}%, after {}", stage, 100 * done / std::max<std::int64_t>(total, 1),
      time_in_words(std::chrono::duration_cast<std::chrono::seconds>(now - start_).count()));
  width_ = std::max(width_, text.size());
  fmt::print(stderr, "\r{:<{}}", text, width_);
}

void progress_line::erase() {
  due_ = clock::now() + silence;
  if (width_ > 0) fmt::print(stderr, "\r{:{}}\r", "", width_);
  width_ = 0;
}

}  // namespace dovetail::cli

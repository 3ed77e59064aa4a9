#include "tools/cli/live_display.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace dovetail::cli {
namespace {

winsize window_of(int terminal) {
  winsize window{};
  ::ioctl(terminal, TIOCGWINSZ, &window);
  return window.ws_col > 0 && window.ws_row > 1 ? window : winsize{24, 80};
}

}  // namespace

bool live_display::is_terminal(int descriptor) { return ::isatty(descriptor) != 0; }

std::size_t live_display::width() const { return window_of(terminal_).ws_col; }

void live_display::show(std::vector<std::string> lines) {
  const std::scoped_lock lock{mutex_};
  if (lines == lines_) return;
  lines_ = std::move(lines);
  redraw("");
}

bool live_display::print_above(std::string_view text) {
  const std::scoped_lock lock{mutex_};
  return redraw(text);
}

// Live lines neither wrap nor outnumber the rows, or the cursor could not return to their top.
bool live_display::redraw(std::string_view lasting) {
  std::string screen = drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", drawn_) : "";
  screen.append(lasting).append("\x1b[?7l");
  const auto rows = std::min<std::size_t>(lines_.size(), window_of(terminal_).ws_row - 1U);
  for (std::size_t i = 0; i < rows; ++i) screen.append(lines_[i]).append("\n");
  screen += "\x1b[?7h";
  if (!write_(screen)) return false;
  drawn_ = rows;
  return true;
}

}  // namespace dovetail::cli

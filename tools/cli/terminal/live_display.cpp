#include "tools/cli/terminal/live_display.hpp"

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

/// Breaks at spaces where it can, and indents what goes on.
void wrap_into(std::vector<std::string>& rows, std::string_view line, std::size_t columns) {
  constexpr std::string_view indent = "    ";
  for (std::string row;; row = indent) {
    const std::size_t room = std::max(columns, 2 * indent.size()) - row.size();
    std::size_t end = 0;
    for (std::size_t letters = 0; end < line.size(); ++end) {
      const bool starts_letter = (line[end] & 0xc0) != 0x80;
      if (starts_letter && letters++ == room) break;
    }
    const std::size_t space = line.rfind(' ', end);
    if (end < line.size() && space != line.npos && space > indent.size()) end = space;
    rows.push_back(row.append(line.substr(0, end)));
    line.remove_prefix(std::min(line.find_first_not_of(' ', end), line.size()));
    if (line.empty()) return;
  }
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

// The terminal must neither wrap nor scroll live lines, or the cursor could not return to their
// top.
bool live_display::redraw(std::string_view lasting) {
  const winsize window = window_of(terminal_);
  std::vector<std::string> rows;
  for (const std::string& line : lines_) wrap_into(rows, line, window.ws_col);
  if (rows.size() >= window.ws_row) {
    rows.resize(window.ws_row - 1U);
    rows.back() = "... 'dovetail status' has the rest";
  }
  std::string screen = drawn_ > 0 ? fmt::format("\r\x1b[{}A\x1b[J", drawn_) : "";
  screen.append(lasting).append("\x1b[?7l");
  for (const std::string& row : rows) screen.append(row).append("\n");
  screen += "\x1b[?7h";
  if (!write_(screen)) return false;
  drawn_ = rows.size();
  return true;
}

}  // namespace dovetail::cli

#pragma once

#include <cstdio>
#include <mutex>
#include <string>
#include <vector>

namespace dovetail::cli {

/// Lines at the bottom of a terminal that are redrawn in place. Thread-safe.
class live_display {
public:
  explicit live_display(std::FILE* terminal) : terminal_{terminal} {}

  static bool is_terminal(std::FILE* stream);
  std::size_t width() const;

  void show(std::vector<std::string> lines);
  /// Prints text that stays, above the live lines.
  void print_above(std::string_view text);

private:
  void redraw(std::string_view lasting);

  std::FILE* terminal_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::size_t drawn_ = 0;
};

}  // namespace dovetail::cli

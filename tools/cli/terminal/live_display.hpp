#pragma once

#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <vector>

namespace dovetail::cli {

/// Lines at the bottom of a terminal that are redrawn in place. Thread-safe.
class live_display {
public:
  /// Returns false if the text was dropped.
  using writer = std::function<bool(const std::string& text)>;

  live_display(int terminal, writer write) : terminal_{terminal}, write_{std::move(write)} {}

  static bool is_terminal(int descriptor);
  std::size_t width() const;

  void show(std::vector<std::string> lines);
  /// Prints text that stays, above the live lines. Returns false if it was dropped.
  bool print_above(std::string_view text);

private:
  bool redraw(std::string_view lasting);

  int terminal_;
  writer write_;
  std::mutex mutex_;
  std::vector<std::string> lines_;
  std::size_t drawn_ = 0;
};

}  // namespace dovetail::cli

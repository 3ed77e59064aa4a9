#include "tools/cli/terminal/verify_progress.hpp"

#include <fmt/format.h>

#include <chrono>

#include "tools/cli/terminal/output.hpp"

namespace dovetail::cli {

storage::progress_callback progress_lines(std::string verb) {
  using clock = std::chrono::steady_clock;
  constexpr std::chrono::seconds interval{5};
  return [verb = std::move(verb), shown = std::string{}, due = clock::time_point{}, interval](
             std::string_view stage, std::int64_t done, std::int64_t total) mutable {
    if (stage != shown) {
      print_notice(total > 0 ? fmt::format("{} {} {}", verb, total, stage)
                             : fmt::format("{} {}", verb, stage));
    } else if (total > 0 && clock::now() >= due) {
      print_notice(fmt::format("  {}% ({} of {})", 100 * done / total, done, total));
    } else {
      return;
    }
    shown = stage;
    due = clock::now() + interval;
  };
}

}  // namespace dovetail::cli

#pragma once

#include "actors/replay/replay.hpp"

namespace dovetail::cli {

/// A message is shown if it matches one entry of each list that is not empty.
struct trace_filter {
  std::vector<std::string> actors;
  std::vector<std::string> types;
  /// Hashes or heights.
  std::vector<std::string> blocks;
  instant from = instant::min();
  instant to = instant::max();
};

enum class trace_style { text, json_lines, mermaid };

/// Prints each message as it is received, and with `--actor` also those that the actor sends.
/// Returns how many were printed.
std::int64_t list_trace(trace::reader& source, const trace_filter& filter, trace_style style);

}  // namespace dovetail::cli

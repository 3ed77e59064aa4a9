#pragma once

// What `blocks` and `transactions` share: the walk along a chain, and what is said about gaps
// and reorganisations.

#include "tools/cli/reading.hpp"

namespace dovetail::cli {

struct stream_format {
  /// The text form's first line.
  std::string_view heading;
  /// Adds at most `count_max` lines for a block. They are printed once the snapshot has ended,
  /// so that a slow reader of the output never holds one open.
  void (*add_lines)(query::reader& source, const query::stored_block& block, query::direction way,
                    const amount_options& form, std::size_t count_max,
                    std::vector<std::string>& lines);
};

/// `noun` is what --limit counts.
void declare_stream(command line, const std::string& noun, stream_format format);

}  // namespace dovetail::cli

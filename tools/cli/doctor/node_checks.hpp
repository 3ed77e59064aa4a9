#pragma once

#include "config/settings.hpp"
#include "tools/cli/doctor/finding.hpp"

namespace dovetail::cli {

struct node_report {
  findings found;
  /// For the node's own configuration file.
  std::vector<std::string> lines_to_add;
  /// Where Dovetail must then connect, if the lines open a port for it.
  std::optional<std::string> address_to_use;
  /// Of the blocks that a run would fetch from it, estimated from a sample.
  std::optional<std::int64_t> block_bytes;
  /// What `prune_behind` will free on the node's disk.
  std::int64_t freed_bytes = 0;
};

/// Visits all the nodes at once, and reports in their order. It takes a few seconds, and on
/// mainnet downloads all headers and 200 blocks.
std::vector<node_report> check_nodes(const config::settings& settings);

}  // namespace dovetail::cli

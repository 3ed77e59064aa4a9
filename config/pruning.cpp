#include "config/pruning.hpp"

#include <fmt/format.h>

#include "config/error.hpp"
#include "messages/chain/text.hpp"

namespace dovetail::config {
namespace {

std::string obstacle_to_pruning(const node_settings& node, const settings& all) {
  if (!node.rpc) return "needs rpc, the address of the node's RPC port";
  if (node.pruned) return "cannot go with pruned = true, under which old blocks are not fetched";
  if (all.scan.keep_blocks > 0)
    return "cannot go with keep_blocks, which would delete the only copy of old blocks";
  if (all.scan.start_height > 0)
    return "cannot go with start_height, since the blocks under it would be in neither place";
  if (all.scan.tails_order != scan_order::oldest_first)
    return "needs tails_order = \"oldest-first\", since a node deletes its oldest blocks first";
  for (const node_settings& other : all.nodes) {
    if (&other == &node || !other.rpc) continue;
    if (to_lower(to_string(other.rpc->address)) == to_lower(to_string(node.rpc->address)))
      return fmt::format("needs an rpc address of its own, and {} has the same",
                         in_quotes(other.name));
  }
  return {};
}

}  // namespace

void check_pruning(const settings& all) {
  for (const node_settings& node : all.nodes) {
    if (!node.prune_behind) continue;
    if (const std::string obstacle = obstacle_to_pruning(node, all); !obstacle.empty())
      throw error{fmt::format("node {}: prune_behind {}", in_quotes(node.name), obstacle)};
  }
}

}  // namespace dovetail::config

#include "storage/write/pruning.hpp"

#include <algorithm>

#include "storage/core/node_reader.hpp"
#include "storage/write/block_writer.hpp"

namespace dovetail::storage {
namespace {

block_height floor_of(const chain_writer& chain, block_height keep_blocks) {
  return std::max(chain.progress().tip.height - keep_blocks + 1, 0);
}

/// The lowest block below its floor that a node has a link to or history of.
std::optional<block_id> lowest_held(database& connection, const chain_writer& chain,
                                    block_height keep_blocks) {
  return connection.integer(
      "SELECT coalesce("
      " (SELECT min(block_internal_id) FROM node_block"
      "  WHERE node_internal_id = ?1 AND block_internal_id < ?2),"
      " (SELECT min(block_internal_id) FROM node_block_history"
      "  WHERE node_internal_id = ?1 AND block_internal_id < ?2))",
      chain.node(), block_id_floor(floor_of(chain, keep_blocks)));
}

/// A block below every node's floor. Once nodes have let go of theirs, it was on no node's chain.
std::optional<block_id> lowest_unwanted(database& connection, std::span<const chain_writer> chains,
                                        block_height keep_blocks) {
  std::optional<block_height> floor;
  for (const chain_writer& chain : chains) {
    if (chain.progress().tip.height < 0) continue;
    const block_height own = floor_of(chain, keep_blocks);
    floor = std::min(floor.value_or(own), own);
  }
  return connection.integer("SELECT min(internal_id) FROM block WHERE internal_id < ?",
                            block_id_floor(floor.value_or(0)));
}

/// Returns how many transactions went.
std::int64_t delete_unless_held(database& connection, std::span<const chain_writer> chains,
                                block_id block) {
  const auto links = [&](const chain_writer& chain) {
    return is_linked(connection, chain.node(), block);
  };
  if (std::ranges::any_of(chains, links) ||
      connection.integer("SELECT 1 FROM node_block_history WHERE block_internal_id = ?", block)) {
    return 0;
  }
  const auto extent = block_reader{connection}.extent(block);
  if (!extent) return 0;
  delete_block(connection, *extent);
  return extent->count;
}

}  // namespace

bool is_pruning_due(database& connection, std::span<const chain_writer> chains,
                    block_height keep_blocks) {
  if (keep_blocks <= 0) return false;
  const auto holds = [&](const chain_writer& chain) {
    return lowest_held(connection, chain, keep_blocks).has_value();
  };
  return std::ranges::any_of(chains, holds) || lowest_unwanted(connection, chains, keep_blocks);
}

void prune_step(database& connection, std::span<chain_writer> chains, block_height keep_blocks,
                std::int64_t blocks, std::int64_t transactions) {
  const auto may_go_on = [&] { return blocks > 0 && transactions > 0; };
  for (chain_writer& chain : chains) {
    for (; may_go_on(); --blocks) {
      const auto block = lowest_held(connection, chain, keep_blocks);
      if (!block) break;
      if (is_linked(connection, chain.node(), *block)) {
        chain.forget(*block);
        chain.pruned_to(height_of(*block) + 1);
      }
      connection.run(
          "DELETE FROM node_block_history WHERE block_internal_id = ? AND node_internal_id = ?",
          *block, chain.node());
      transactions -= delete_unless_held(connection, chains, *block);
    }
  }
  for (; may_go_on(); --blocks) {
    const auto block = lowest_unwanted(connection, chains, keep_blocks);
    if (!block) break;
    const block_extent extent = block_reader{connection}.extent(*block).value();
    delete_block(connection, extent);
    transactions -= extent.count;
  }
}

}  // namespace dovetail::storage

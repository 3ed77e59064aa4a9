#include "storage/write/pruning.hpp"

#include <fmt/format.h>
#include "storage/core/node_reader.hpp"
#include "storage/write/block_writer.hpp"

namespace dovetail::storage {

block_height pruner::floor_of(const chain_writer& chain) const {
  return keep_blocks_ > 0 ? std::max(chain.progress().tip.height - keep_blocks_ + 1, 0) : 0;
}

/// Its floor, or a lower height that has yet to be fed.
block_height pruner::spared_from(const chain_writer& chain) const {
  block_height floor = floor_of(chain);
  for (const auto& [name, follower] : followers_)
    floor = std::min(floor, spared_for(follower, chain));
  return floor;
}

block_height pruner::spared_for(const msg::chains_fed& follower, const chain_writer& chain) const {
  block_height floor = floor_of(chain);
  const auto fed = std::ranges::find(follower.chains, chain.node(), &fed_chain::node);
  if (fed == follower.chains.end()) return follower.needs_other_nodes ? 0 : floor;
  if (fed->heights.empty()) return 0;
  // After a reorganisation, the heights that were fed may be another branch's.
  const auto [height, hash] = fed->top;
  if (read_header_chain(connection_, chain.node(), {height, height}) != std::vector{hash}) return 0;
  const height_set unfed = without(chain.progress().saved, fed->heights);
  if (!unfed.empty()) floor = std::min(floor, unfed.ranges().front().first);
  const auto departed = connection_.integer(
      "SELECT min(+block_internal_id) FROM node_block_history"
      " WHERE internal_id > ? AND node_internal_id = ?",
      fed->history_until, chain.node());
  return departed ? std::min(floor, height_of(*departed)) : floor;
}

/// The lowest block below its floor that a node has a link to or history of.
std::optional<block_id> pruner::lowest_held(const chain_writer& chain) const {
  if (keep_blocks_ <= 0) return std::nullopt;
  return connection_.integer(
      "SELECT coalesce("
      " (SELECT min(block_internal_id) FROM node_block"
      "  WHERE node_internal_id = ?1 AND block_internal_id < ?2),"
      " (SELECT min(block_internal_id) FROM node_block_history"
      "  WHERE node_internal_id = ?1 AND block_internal_id < ?2))",
      chain.node(), block_id_floor(spared_from(chain)));
}

/// A block below every node's floor. Once nodes have let go of theirs, it was on no node's chain.
std::optional<block_id> pruner::lowest_unwanted(std::span<const chain_writer> chains) const {
  if (keep_blocks_ <= 0) return std::nullopt;
  std::optional<block_height> floor;
  for (const chain_writer& chain : chains) {
    if (chain.progress().tip.height < 0) continue;
    const block_height own = spared_from(chain);
    floor = std::min(floor.value_or(own), own);
  }
  return connection_.integer("SELECT min(internal_id) FROM block WHERE internal_id < ?",
                             block_id_floor(floor.value_or(0)));
}

std::optional<block_id> pruner::lowest_orphan() const {
  return connection_.integer("SELECT min(block_internal_id) FROM orphaned_block");
}

/// These two return how many transactions went.
std::int64_t pruner::delete_unless_held(std::span<const chain_writer> chains, block_id block) {
  const block_height height = height_of(block);
  const auto links = [&](const chain_writer& chain) {
    if (is_linked(connection_, chain.node(), block)) return true;
    // Links have no checksums, so a lost one must not cost the block.
    if (!chain.progress().saved.contains(height)) return false;
    const auto row = block_reader{connection_}.record(block);
    return row &&
           read_header_chain(connection_, chain.node(), {height, height}) == std::vector{row->hash};
  };
  const bool held =
      std::ranges::any_of(chains, links) ||
      connection_.integer("SELECT 1 FROM node_block_history WHERE block_internal_id = ?", block);
  return held ? 0 : remove(block);
}

std::int64_t pruner::remove(block_id block) {
  const auto place = block_reader{connection_}.extent(block);
  if (!place) return 0;
  summary_.touch_block(block);
  delete_block(connection_, *place);
  return place->transaction_count;
}

bool pruner::is_due(std::span<const chain_writer> chains) const {
  const auto holds = [&](const chain_writer& chain) { return lowest_held(chain).has_value(); };
  return lowest_orphan() || std::ranges::any_of(chains, holds) || lowest_unwanted(chains);
}

void pruner::step(std::span<chain_writer> chains, std::int64_t blocks, std::int64_t transactions) {
  const auto may_go_on = [&] { return blocks > 0 && transactions > 0; };
  for (chain_writer& chain : chains) {
    for (; may_go_on(); --blocks) {
      const auto block = lowest_held(chain);
      if (!block) break;
      summary_.touch_block(*block);
      if (is_linked(connection_, chain.node(), *block)) {
        chain.forget(*block);
        chain.pruned_to(height_of(*block) + 1);
      }
      connection_.run(
          "DELETE FROM node_block_history WHERE block_internal_id = ? AND node_internal_id = ?",
          *block, chain.node());
      transactions -= delete_unless_held(chains, *block);
    }
  }
  for (; may_go_on(); --blocks) {
    if (const auto unwanted = lowest_unwanted(chains)) {
      transactions -= remove(*unwanted);
    } else if (const auto orphan = lowest_orphan()) {
      // Another node may have come to it since.
      transactions -= delete_unless_held(chains, *orphan);
      connection_.run("DELETE FROM orphaned_block WHERE block_internal_id = ?", *orphan);
    } else {
      break;
    }
  }
}

void pruner::forget(node_id node) {
  connection_.run(
      "INSERT OR IGNORE INTO orphaned_block"
      " SELECT block_internal_id FROM node_block WHERE node_internal_id = ?1"
      " UNION ALL SELECT block_internal_id FROM node_block_history WHERE node_internal_id = ?1",
      node);
  for (const char* table : {"node_block", "node_block_history", "node_transaction_history",
                            "saved_range", "node_chain"}) {
    connection_.run(fmt::format("DELETE FROM {} WHERE node_internal_id = ?", table), node);
  }
  cut_header_chain(connection_, node, -1);
  connection_.run("DELETE FROM node WHERE internal_id = ?", node);
  summary_.give_up_on_detail();
}

}  // namespace dovetail::storage

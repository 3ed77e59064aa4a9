#pragma once

#include "messages/protocol/feed.hpp"
#include "storage/write/chain_writer.hpp"

namespace dovetail::storage {

/// Deletes blocks, inside the caller's transaction. With `keep_blocks` each node gives up its links
/// and history below its own floor, and a forgotten node gives up all. A block goes when no node
/// has either left.
class pruner {
public:
  pruner(database& connection, summary_builder& summary, block_height keep_blocks)
      : connection_{connection}, summary_{summary}, keep_blocks_{keep_blocks} {}

  block_height floor_of(const chain_writer& chain) const;
  /// From now on `keep_blocks` stops at the lowest block of a node that this follower lacks.
  void limit_to(const msg::chains_fed& fed) { followers_[fed.follower] = fed; }
  bool is_due(std::span<const chain_writer> chains) const;
  /// Prunes up to `blocks` blocks, lowest first, and fewer if they hold over `transactions`.
  void step(std::span<chain_writer> chains, std::int64_t blocks, std::int64_t transactions);
  /// Deletes all that is stored of a node but its blocks, which are left to `step`. Its row in
  /// `node_condition` stays, so that its id is never given to another.
  void forget(node_id node);

private:
  block_height spared_from(const chain_writer& chain) const;
  block_height spared_for(const msg::chains_fed& follower, const chain_writer& chain) const;
  std::optional<block_id> lowest_held(const chain_writer& chain) const;
  std::optional<block_id> lowest_unwanted(std::span<const chain_writer> chains) const;
  std::optional<block_id> lowest_orphan() const;
  std::int64_t delete_unless_held(std::span<const chain_writer> chains, block_id block);
  std::int64_t remove(block_id block);

  database& connection_;
  summary_builder& summary_;
  block_height keep_blocks_;
  std::map<std::string, msg::chains_fed> followers_;
};

}  // namespace dovetail::storage

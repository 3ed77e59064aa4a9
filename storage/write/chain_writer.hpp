#pragma once

#include "messages/standing.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/write/row_inserter.hpp"
#include "storage/write/summary_builder.hpp"

namespace dovetail::storage {

/// `hashes` begin at `start`, where a page does.
void write_header_page(database& connection, node_id node, block_height start,
                       std::span<const hash256> hashes);
/// Gives a checksum to each row of `node_chain` that has none.
void seal_unsealed_chains(database& connection);

/// Deletes a node's hashes above `top` with what rests on them, and returns the one at `top`.
hash256 cut_header_chain(database& connection, node_id node, block_height top);

/// For `chain_writer::offer`.
row_inserter link_inserter(database& connection);

/// One node's header chain, its links to saved blocks and its progress, changed inside the
/// caller's transaction. A copy taken beforehand undoes a rollback.
class chain_writer {
public:
  chain_writer(database& connection, summary_builder& summary, node_progress stored);

  const node_progress& progress() const { return progress_; }
  node_id node() const { return progress_.node; }

  /// Returns the blocks that were stored already and are now linked.
  std::vector<block_place> apply(const chain_change& change, std::string_view now);
  /// Links a block if this chain has it and lacks it, and returns whether it did.
  bool offer(block_id block, const hash256& hash, std::string_view now, row_inserter& links);
  /// Takes away a link for pruning or repair, which leaves no history.
  void forget(block_id block);
  /// Heights below `floor` are no longer wanted.
  void pruned_to(block_height floor);
  /// Heights from `floor` up are wanted again. Returns the stored blocks that are now linked.
  std::vector<block_place> lower_floor(block_height floor, std::string_view now);
  void set_condition(const node_condition& condition);
  /// Remembers it if the node has caught up for the first time.
  void judge_first_sync(wall_time now);
  void set_followed(bool followed);
  /// Leaves a chain without headers, for a node that has no saved blocks.
  void clear();
  /// Stores the progress, if it changed.
  void finish();

private:
  void truncate(block_height fork, std::string_view now);
  std::vector<block_place> link_stored(height_range heights, std::string_view now);
  void append(std::span<const hash256> hashes);
  void keep_whole_headers(const chain_change& change);
  void link(block_id block, std::string_view now, row_inserter& links);

  database* connection_;
  summary_builder* summary_;
  node_progress progress_;
  /// Every stored block of the chain from here up is linked.
  block_height pruned_below_;
  std::vector<height_range> stored_ranges_;
  bool changed_ = false;
  /// The hashes read last, from `page_start_` on.
  std::vector<hash256> page_;
  block_height page_start_ = 0;
};

}  // namespace dovetail::storage

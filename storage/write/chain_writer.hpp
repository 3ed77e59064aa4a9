#pragma once

#include "messages/store_records.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/write/row_inserter.hpp"

namespace dovetail::storage {

/// Deletes a node's hashes above `top`, and returns the one at `top`.
hash256 cut_header_chain(database& connection, node_id node, block_height top);

/// For `chain_writer::offer`.
row_inserter link_inserter(database& connection);

/// One node's header chain, its links to saved blocks and its progress, changed inside the
/// caller's transaction. A copy taken beforehand undoes a rollback.
class chain_writer {
public:
  chain_writer(database& connection, node_progress stored);

  const node_progress& progress() const { return progress_; }
  node_id node() const { return progress_.node; }

  /// Returns the blocks that were stored already and are now linked.
  std::vector<block_extent> apply(const chain_change& change, std::string_view now);
  /// Links a new block if it is on this chain, and returns whether it is.
  bool offer(block_id block, const hash256& hash, std::string_view now, row_inserter& links);
  /// Takes away a link for pruning or repair, which leaves no history.
  void forget(block_id block);
  /// Heights below `floor` are no longer wanted.
  void pruned_to(block_height floor);
  void set_condition(const node_condition& condition);
  /// Stores the progress, if it changed.
  void finish();

private:
  void truncate(block_height fork, std::string_view now);
  void append(std::span<const hash256> hashes);
  void link(block_id block, std::string_view now, row_inserter& links);

  database* connection_;
  node_progress progress_;
  std::vector<height_range> stored_ranges_;
  bool changed_ = false;
  /// The hashes read last, from `page_start_` on.
  std::vector<hash256> page_;
  block_height page_start_ = 0;
};

}  // namespace dovetail::storage

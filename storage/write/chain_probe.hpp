#pragma once

#include "messages/store_records.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/index/index_reader.hpp"
#include "storage/write/recent_spends.hpp"

namespace dovetail::storage {

/// Asks whether a node's chain has overtaken a transaction. Blocks and links must not change
/// while it lives.
class chain_probe {
public:
  /// A node checks its mempool against its own chain, so only a block that arrived while a
  /// transaction was on its way can overtake it. Older blocks are not worth reading from disk.
  static constexpr int recent_blocks = 288;
  /// Blocks stop being recent sooner once those above them hold this many transactions.
  static constexpr std::int64_t recent_transactions = 400'000;

  chain_probe(database& connection, node_id node)
      : connection_{connection},
        node_{node},
        index_{connection},
        unfiltered_{connection},
        blocks_{connection} {}

  /// From now on, looks only at the node's recent saved blocks. `filter` must outlive this.
  void narrow_to_recent(const recent_spends& filter);
  /// The txid of a transaction on the node's chain that spends `spent`.
  std::optional<hash256> spender(const outpoint& spent);

private:
  database& connection_;
  node_id node_;
  block_id lowest_ = 0;
  const recent_spends* filter_ = nullptr;
  index_reader index_;
  /// Only the runs of blocks that `filter_` does not cover.
  index_reader unfiltered_;
  block_reader blocks_;
  std::vector<index_entry> candidates_;
  transaction_view tx_;
};

}  // namespace dovetail::storage

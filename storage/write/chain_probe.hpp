#pragma once

#include "messages/store_records.hpp"
#include "storage/block_reader.hpp"
#include "storage/index/index_reader.hpp"

namespace dovetail::storage {

/// Asks whether a node's chain has overtaken a transaction. Blocks and links must not change
/// while it lives.
class chain_probe {
public:
  explicit chain_probe(database& connection)
      : connection_{connection}, index_{connection}, blocks_{connection} {}

  /// The txid of a transaction on the node's chain that spends `spent`.
  std::optional<hash256> spender(node_id node, const outpoint& spent);

private:
  database& connection_;
  index_reader index_;
  block_reader blocks_;
  std::vector<index_entry> candidates_;
  transaction_view tx_;
};

}  // namespace dovetail::storage

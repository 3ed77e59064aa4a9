#pragma once

#include "storage/index/index_reader.hpp"
#include "storage/write/mempool/input_cache.hpp"
#include "storage/write/mempool/recent_spends.hpp"

namespace dovetail::storage {

/// Asks whether a node's recent blocks have overtaken a transaction. Blocks and `filter` must not
/// change while it lives.
class chain_probe {
public:
  chain_probe(database& connection, std::span<const recent_block> recent,
              const recent_spends& filter);

  bool is_spent(const outpoint& point);

private:
  const block_place* holder_of(transaction_number number) const;

  const recent_spends& filter_;
  /// In order of number.
  std::vector<block_place> recent_;
  index_reader index_;
  /// Only the runs of blocks that `filter_` does not cover.
  index_reader unfiltered_;
  block_reader blocks_;
  input_cache inputs_;
  std::vector<index_entry> candidates_;
};

}  // namespace dovetail::storage

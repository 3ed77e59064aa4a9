#pragma once

#include <map>

#include "storage/write/mempool/mempool_spends.hpp"

namespace dovetail::storage {

/// Transactions that a reorganisation has unmined while their descendants wait in the mempool.
/// Until one is mined or listed again it is nowhere, yet a rival of it is the end of those
/// descendants.
///
/// This is kept in memory alone. What a restart or a limit loses, two listings evict.
class stranded_parents {
public:
  /// Of one reorganisation, from its top down.
  static constexpr std::int64_t transactions_max = 200'000;
  /// They are forgotten once the new branch is so much higher than the old.
  static constexpr block_height blocks_remembered = 10;

  /// Call it before the node's blocks above `fork` are unlinked.
  void unmine(database& connection, mempool_spends& spends, node_id node, block_height fork);
  /// Whether a block at this height is worth showing to `ruled_out_by`.
  bool concerns(block_height height);
  bool empty() const { return spenders_.empty(); }

  /// For a transaction that joins the chain or the mempool: the stranded ones that it rules out.
  std::vector<hash256> ruled_out_by(const transaction_view& tx);

private:
  bool has_child(const hash256& txid) const;

  std::map<outpoint, hash256> spenders_;
  block_height until_ = -1;
};

}  // namespace dovetail::storage

#pragma once

#include "storage/write/mempool/input_cache.hpp"
#include "storage/write/mempool/mempool_arrivals.hpp"
#include "storage/write/mempool/spend_filter.hpp"
#include "storage/write/prepared_contents.hpp"

namespace dovetail::storage {

/// Finds the unmined transactions that spend an output, for the writer. Those that it returns have
/// been folded.
///
/// Nearly every input that is asked about has no such spender, so a filter of the spend keys
/// answers first. It only gains keys, so a rollback cannot make it wrong. When it is full, it is
/// made again from the keys that are left.
class mempool_spends {
public:
  mempool_spends(database& connection, mempool_key_writer& keys, mempool_arrivals& arrivals);

  /// For each transaction that is stored, once it is.
  void add(const transaction_view& tx);
  /// Ids that were rolled back are given again, so call this for each commit.
  void forget_inputs() { inputs_.clear(); }

  /// False means that no stored transaction spends an output that `tx` does.
  bool may_contest(const transaction_view& tx);
  /// The places in `block` of the transactions that may contest, in order.
  std::vector<std::size_t> contesting(const prepared_block& block);
  /// The rivals of `tx` in a node's mempool. `own_id` is that of `tx`, if it is stored.
  std::vector<hash256> rivals(node_id node, const transaction_view& tx,
                              std::optional<std::int64_t> own_id = {});
  std::optional<hash256> spender(node_id node, const outpoint& point);
  /// Those in a node's mempool that spend an output of `txid`.
  std::vector<hash256> children(node_id node, const hash256& txid);

private:
  std::uint64_t key_of(const outpoint& point) const { return spend_keys(point).low & key_mask_; }
  const spend_filter& filter();
  std::vector<std::int64_t> candidates(const key_range& keys);
  std::optional<hash256> spender(node_id node, std::int64_t id, const outpoint& first,
                                 const outpoint& last);

  database& connection_;
  int key_bits_;
  std::uint64_t key_mask_;
  mempool_key_writer& keys_;
  mempool_arrivals& arrivals_;
  spend_filter filter_;
  bytes loaded_;
  input_cache inputs_;
};

}  // namespace dovetail::storage

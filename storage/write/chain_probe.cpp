#include "storage/write/chain_probe.hpp"

#include <algorithm>

#include "storage/core/node_reader.hpp"

namespace dovetail::storage {

void chain_probe::narrow_to_recent(const recent_spends& filter) {
  std::vector<transaction_range> recent;
  std::vector<transaction_range> uncovered;
  auto row = connection_.query(
      "SELECT first_transaction, transaction_count, internal_id, hash FROM node_block"
      " CROSS JOIN block ON internal_id = block_internal_id"
      " WHERE node_internal_id = ? ORDER BY block_internal_id DESC LIMIT ?",
      node_, recent_blocks);
  for (std::int64_t above = 0; above < recent_transactions && row.step(); above += row.integer(1)) {
    lowest_ = row.integer(2);
    // A coinbase spends nothing.
    if (row.integer(1) == 1) continue;
    recent.push_back({row.integer(0), row.integer(0) + row.integer(1) - 1});
    if (!filter.covers(row.hash(3))) uncovered.push_back(recent.back());
  }
  index_.narrow_to(recent);
  unfiltered_.narrow_to(uncovered);
  filter_ = &filter;
}

std::optional<hash256> chain_probe::spender(const outpoint& spent) {
  candidates_.clear();
  const bool ruled_out = filter_ != nullptr && !filter_->may_have(spent);
  (ruled_out ? unfiltered_ : index_).find(spend_keys(spent), candidates_);
  for (const index_entry& candidate : candidates_) {
    const auto block = blocks_.locate(candidate.number);
    if (!block || block->id < lowest_ || !is_linked(connection_, node_, block->id)) continue;
    try {
      tx_.parse(blocks_.transaction(*block, candidate.number));
    } catch (const decode_error& problem) {
      connection_.damaged(problem.what());
    }
    if (std::ranges::count(tx_.inputs(), spent, &input_view::previous) > 0) return tx_.txid();
  }
  return std::nullopt;
}

}  // namespace dovetail::storage

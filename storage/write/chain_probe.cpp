#include "storage/write/chain_probe.hpp"

#include <algorithm>

#include "storage/node_reader.hpp"

namespace dovetail::storage {

std::optional<hash256> chain_probe::spender(node_id node, const outpoint& spent) {
  candidates_.clear();
  index_.find(spend_keys(spent), candidates_);
  for (const index_entry& candidate : candidates_) {
    const auto block = blocks_.locate(candidate.number);
    if (!block || !is_linked(connection_, node, block->block)) continue;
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

#include "storage/write/mempool/chain_probe.hpp"

#include <algorithm>

#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {

chain_probe::chain_probe(database& connection, std::span<const recent_block> recent,
                         const recent_spends& filter)
    : filter_{filter},
      index_{connection},
      unfiltered_{connection},
      blocks_{connection},
      inputs_{[this, &connection](transaction_number number) {
        return parse_stored(connection, blocks_.transaction(*holder_of(number), number));
      }} {
  std::vector<transaction_range> all;
  std::vector<transaction_range> uncovered;
  for (const auto& [place, hash] : recent) {
    recent_.push_back(place);
    all.push_back({place.first_transaction, place.last_transaction()});
    if (!filter.covers(hash)) uncovered.push_back(all.back());
  }
  std::ranges::sort(recent_, {}, &block_place::first_transaction);
  index_.narrow_to(all);
  unfiltered_.narrow_to(uncovered);
}

const block_place* chain_probe::holder_of(transaction_number number) const {
  const auto block = std::ranges::lower_bound(recent_, number, {}, &block_place::last_transaction);
  return block != recent_.end() && block->contains(number) ? &*block : nullptr;
}

bool chain_probe::is_spent(const outpoint& point) {
  candidates_.clear();
  (filter_.may_have(point) ? index_ : unfiltered_).find(spend_keys(point), candidates_);
  return std::ranges::any_of(candidates_, [&](const index_entry& candidate) {
    return holder_of(candidate.number) != nullptr && inputs_.spends(candidate.number, point, point);
  });
}

}  // namespace dovetail::storage

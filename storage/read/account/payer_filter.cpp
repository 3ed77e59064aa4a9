#include "storage/read/account/payer_filter.hpp"

#include <algorithm>
#include <bit>

namespace dovetail::query {

payer_filter::payer_filter(std::vector<storage::index_entry> entries, std::uint64_t tag_mask)
    : entries_{std::move(entries)}, tag_mask_{tag_mask} {
  constexpr std::size_t marks_per_payer = 32;
  marks_.resize(std::bit_ceil(std::min(size() * marks_per_payer, tag_mask) + 1));
  for (std::size_t at = 0; at < size(); ++at) {
    const std::uint64_t tag = entries_[at].key &= tag_mask;
    marks_[tag & (marks_.size() - 1)] = true;
    if (at > 0 && tag < entries_[at - 1].key) stretch_ends_.push_back(at);
  }
  stretch_ends_.push_back(size());
}

std::vector<transaction_id> payer_filter::candidates(const hash256& txid) const {
  const std::uint64_t tag = storage::txid_tag(txid) & tag_mask_;
  std::vector<transaction_id> ids;
  if (!marks_[tag & (marks_.size() - 1)]) return ids;
  std::size_t start = 0;
  for (const std::size_t end : stretch_ends_) {
    const auto stretch = std::span{entries_}.subspan(start, end - start);
    for (const auto& entry :
         std::ranges::equal_range(stretch, tag, {}, &storage::index_entry::key)) {
      ids.push_back(entry.number);
    }
    start = end;
  }
  return ids;
}

}  // namespace dovetail::query

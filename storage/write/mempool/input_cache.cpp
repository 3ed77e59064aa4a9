#include "storage/write/mempool/input_cache.hpp"

#include <algorithm>

namespace dovetail::storage {
namespace {

/// About 9 MB of outpoints.
constexpr std::size_t outpoints_max = 250'000;

}  // namespace

bool input_cache::spends(std::int64_t number, const outpoint& first, const outpoint& last) {
  auto known = spent_.find(number);
  if (known == spent_.end()) {
    if (outpoints_ > outpoints_max) clear();
    const transaction_view tx = load_(number);
    std::vector<outpoint> points;
    points.reserve(tx.inputs().size());
    for (const input_view& input : tx.inputs()) points.push_back(input.previous);
    std::ranges::sort(points);
    outpoints_ += points.size();
    known = spent_.emplace(number, std::move(points)).first;
  }
  const auto found = std::ranges::lower_bound(known->second, first);
  return found != known->second.end() && *found <= last;
}

void input_cache::clear() {
  spent_.clear();
  outpoints_ = 0;
}

}  // namespace dovetail::storage

#include "messages/mempool_rates.hpp"

#include <algorithm>
#include <utility>

namespace dovetail {

bool lacks_many_fees(const mempool_rates& rates) {
  constexpr std::int64_t harmless_vbytes = 100'000;
  std::int64_t priced = 0;
  for (const fee_bin& bin : rates.bins) priced += bin.vbytes;
  return rates.unpriced_vbytes > std::max(harmless_vbytes, priced / 10);
}

std::int64_t bin_rate(std::int64_t fee, std::int64_t vbytes) {
  // More than all coins of any network, and a thousand times it still fits.
  constexpr std::int64_t fee_max = 9'000'000'000'000'000;
  const std::int64_t rate = std::clamp<std::int64_t>(fee, 0, fee_max) * 1'000 / vbytes;
  std::int64_t width = 10;
  while (rate / width >= 1'000) width *= 10;
  return rate - rate % width;
}

std::vector<fee_bin> electrum_histogram(const mempool_rates& rates) {
  std::vector<fee_bin> histogram;
  std::int64_t full = 30'000;
  fee_bin open;
  const auto close = [&] {
    if (open.transactions == 0) return;
    histogram.push_back(std::exchange(open, {}));
    full += full / 10;
  };
  for (const fee_bin& fine : rates.bins) {
    // Otherwise a few that pay well would be shown at the rate of a crowd far below them.
    if (fine.vbytes > 2 * full) close();
    open = {fine.rate, open.vbytes + fine.vbytes, open.transactions + fine.transactions};
    if (open.vbytes >= full) close();
  }
  close();
  return histogram;
}

}  // namespace dovetail

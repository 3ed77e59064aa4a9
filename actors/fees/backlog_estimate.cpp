#include "actors/fees/backlog_estimate.hpp"

#include <cmath>

namespace dovetail {

std::int64_t block_capacity(const network& net) {
  // A weight of 4,000,000; and what Bitcoin Cash Node mines unless told otherwise.
  if (net.family != chain_family::bch) return 1'000'000;
  return std::min<std::int64_t>(net.max_block_bytes, 16'000'000);
}

std::optional<std::int64_t> backlog_estimate(const mempool_rates& rates, std::int64_t capacity,
                                             std::int32_t blocks, msg::fee_mode mode,
                                             std::optional<std::int64_t> minimum) {
  // For transactions that have not been read yet.
  constexpr std::int64_t usual_vbytes = 250;
  std::int64_t priced = 0;
  for (const fee_bin& bin : rates.bins) priced += bin.vbytes;
  const std::int64_t whole =
      priced + std::max(rates.unpriced_vbytes, rates.unpriced_transactions * usual_vbytes);

  // While there is a backlog, newcomers take about as much as is mined. The queue then moves only
  // by the luck of the blocks' timing, which adds up as the square root of their number.
  const double share = mode == msg::fee_mode::conservative ? 0.375 : 0.75;
  const double depth = share * static_cast<double>(capacity) * std::sqrt(blocks);
  if (static_cast<double>(whole) <= depth) return minimum;
  if (2 * priced < whole) return std::nullopt;

  // Those of unknown fee are taken to be spread like the rest.
  auto room =
      static_cast<std::int64_t>(depth * static_cast<double>(priced) / static_cast<double>(whole));
  for (const fee_bin& bin : rates.bins) {
    room -= bin.vbytes;
    if (room >= 0) continue;
    const std::int64_t above_the_bin = bin.rate + std::max<std::int64_t>(bin.rate / 100, 10);
    return std::max(above_the_bin, minimum.value_or(0));
  }
  return minimum;
}

}  // namespace dovetail

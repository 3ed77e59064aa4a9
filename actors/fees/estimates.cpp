#include "actors/fees/estimates.hpp"

#include <cmath>

namespace dovetail {
namespace {

std::int64_t above_bin(std::int64_t rate) { return rate + std::max<std::int64_t>(rate / 100, 10); }

std::int64_t priced_vbytes(const mempool_rates& rates) {
  std::int64_t vbytes = 0;
  for (const fee_bin& bin : rates.bins) vbytes += bin.vbytes;
  return vbytes;
}

}  // namespace

// A filter that is a default relay fee is exact. Any other may be the minimum of a full mempool,
// which the node has rounded down to a step of a tenth and cut to a whole number.
std::int64_t minimum_by_filter(std::int64_t filter) {
  // Bitcoin Core's, from version 29.1.
  constexpr std::int64_t low_relay_rate = 100;
  if (filter <= low_relay_rate || filter == usual_relay_rate) return filter;
  return filter + filter / 10 + 2;
}

// A full mempool takes the rate that it last evicted, plus a step that is the usual relay rate at
// most. What it evicted paid no more than what is left, apart from parents that children pay for.
std::int64_t minimum_by_mempool(const mempool_rates& rates) {
  // Half of what the smallest mempool that nodes allow holds when it is full.
  constexpr std::int64_t roomy_vbytes = 500'000;
  const std::int64_t priced = priced_vbytes(rates);
  if (priced < roomy_vbytes) return usual_relay_rate;
  auto lowest = rates.bins.rbegin();
  for (std::int64_t passed = lowest->vbytes; passed < priced / 100; passed += lowest->vbytes)
    ++lowest;
  return above_bin(lowest->rate) + usual_relay_rate;
}

std::optional<std::int64_t> backlog_estimate(const mempool_rates& rates, std::int64_t capacity,
                                             std::int32_t blocks, msg::fee_mode mode) {
  // For transactions that have not been read yet.
  constexpr std::int64_t usual_vbytes = 250;
  const std::int64_t priced = priced_vbytes(rates);
  const std::int64_t whole =
      priced + std::max(rates.unpriced_vbytes, rates.unpriced_transactions * usual_vbytes);

  // While there is a backlog, newcomers take about as much as is mined. The queue then moves only
  // by the luck of the blocks' timing, which adds up as the square root of their number.
  const double share = mode == msg::fee_mode::conservative ? 0.375 : 0.75;
  const double depth = share * static_cast<double>(capacity) * std::sqrt(blocks);
  if (static_cast<double>(whole) <= depth) return 0;
  if (2 * priced < whole) return std::nullopt;

  // Those of unknown fee are taken to be spread like the rest.
  auto room =
      static_cast<std::int64_t>(depth * static_cast<double>(priced) / static_cast<double>(whole));
  for (const fee_bin& bin : rates.bins) {
    room -= bin.vbytes;
    if (room < 0) return above_bin(bin.rate);
  }
  return 0;
}

std::int64_t history_estimate(std::vector<std::int64_t> thresholds, std::int32_t blocks,
                              msg::fee_mode mode) {
  // Two hours of blocks say nothing about a day from now.
  constexpr std::int32_t target_max = 25;
  constexpr std::size_t heeded_blocks_min = 6;
  if (blocks > target_max) return 0;
  const auto target = static_cast<std::size_t>(blocks);
  // Blocks that are not saved count as having had room.
  thresholds.resize(std::clamp(target, heeded_blocks_min, heeded_blocks_max));
  std::ranges::sort(thresholds);
  const std::size_t one_in = mode == msg::fee_mode::conservative ? target : target + 1;
  const std::int64_t rate = thresholds[(thresholds.size() - 1) / one_in];
  return rate > 0 ? above_bin(rate) : 0;
}

}  // namespace dovetail

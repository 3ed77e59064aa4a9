#include "storage/core/block_sizes.hpp"

#include <algorithm>

#include "storage/core/database.hpp"
#include "storage/core/schema.hpp"

namespace dovetail::storage {

std::vector<size_sample> sample_sizes(database& connection,
                                      const std::vector<node_progress>& chains) {
  constexpr std::size_t ranges_max = 3;
  constexpr block_height blocks_per_sample = 64;
  std::vector<size_sample> samples;
  for (const node_progress& chain : chains) {
    if (!chain.followed || chain.complete()) continue;
    std::vector<height_range> longest(std::min(ranges_max, chain.saved.ranges().size()));
    std::ranges::partial_sort_copy(chain.saved.ranges(), longest, std::greater{},
                                   &height_range::size, &height_range::size);
    std::ranges::sort(longest, {}, &height_range::first);
    const auto add = [&](block_height height, height_range heights) {
      const auto mean = connection.integer(
          "SELECT avg(size_bytes) FROM node_block JOIN block ON internal_id = block_internal_id"
          " WHERE node_internal_id = ? AND block_internal_id >= ? AND block_internal_id < ?",
          chain.node, block_id_floor(heights.first), block_id_floor(heights.last + 1));
      if (mean) samples.push_back({chain.node, height, *mean});
    };
    for (const auto [first, last] : longest) {
      add(first, {first, std::min(last, first + blocks_per_sample - 1)});
      if (last > first) add(last, {std::max(first, last - blocks_per_sample + 1), last});
    }
  }
  return samples;
}

}  // namespace dovetail::storage

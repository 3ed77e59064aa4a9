#include "storage/read/origin.hpp"

#include <algorithm>

#include "storage/read/departures.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::query {

std::optional<stored_node> origin_of_block(reader& source, const stored_block& block,
                                           std::span<const stored_node> nodes) {
  constexpr block_height stale_blocks_max = 10'000;
  hash256 hash = block.hash;
  for (block_height height = block.height; height >= std::max(0, block.height - stale_blocks_max);
       --height) {
    for (const stored_node& node : nodes) {
      if (source.header_hash(node.id, height) == hash) return node;
    }
    const auto stale = source.block(hash);
    if (!stale) break;
    hash = stale->header.previous;
  }
  return {};
}

std::optional<stored_node> origin_of_transaction(reader& source, const hash256& txid,
                                                 std::span<const stored_node> nodes) {
  for (const stored_node& node : nodes) {
    if (node_view{source, node}.find(txid)) return node;
  }
  for (const stored_node& node : nodes) {
    if (last_departure(source, node.id, txid)) return node;
  }
  for (const inclusion& each : inclusions_of(source, txid)) {
    if (auto node = origin_of_block(source, source.block(each.block.id).value(), nodes))
      return node;
  }
  return {};
}

}  // namespace dovetail::query

#include "storage/ledger_build/plan.hpp"

#include <ranges>

namespace dovetail::ledger {
namespace {

constexpr std::int64_t merge_size_ratio = 8;
constexpr std::int64_t look_up_cost_ratio = 50;

constexpr std::int64_t shallow_depth = 6;
/// Sharing with a node that is further down would cost a look-up for every input above it.
constexpr block_height parting_depth_max = 1000;

}  // namespace

span_rule::span_rule(query::node_view& chain, std::span<const query::stored_node> others)
    : tip_{chain.node().chain.tip.height} {
  const block_height lowest = std::max(tip_ - parting_depth_max, 0);
  for (const query::stored_node& other : others) {
    const auto is_shared = [&](block_height height) {
      return chain.source().header_hash(other.id, height) ==
             chain.source().header_hash(chain.node().id, height);
    };
    const block_height highest = std::min(tip_, other.chain.tip.height);
    if (highest < lowest || !is_shared(lowest)) continue;
    const auto heights = std::views::iota(lowest, highest + 1);
    const block_height parting =
        is_shared(highest) ? highest : *std::ranges::partition_point(heights, is_shared) - 1;
    // Chains that share only their first block have nothing worth sharing.
    if (parting > 0) partings_.push_back(parting);
  }
}

bool span_rule::allows(std::int64_t first, std::int64_t last) const {
  const std::int64_t depth = std::min<std::int64_t>(tip_ - last + 1, 1000);
  const std::int64_t beyond = std::max<std::int64_t>(depth - shallow_depth + 1, 1);
  const auto is_spanned = [&](block_height parting) { return first <= parting && parting < last; };
  return last - first < depth * beyond * beyond * beyond &&
         std::ranges::none_of(partings_, is_spanned);
}

std::int64_t span_rule::highest_end(std::int64_t first, std::int64_t last) const {
  while (last > first && !allows(first, last)) --last;
  return last;
}

segment blocks_from(query::node_view& chain, std::int64_t first, std::int64_t last,
                    std::int64_t bytes_max) {
  segment blocks{.first = first,
                 .last = first - 1,
                 .first_token_height = chain.node().first_token_height.value_or(never)};
  auto row = chain.source().connection().query(
      "SELECT transaction_count, size_bytes FROM node_block CROSS JOIN block"
      " ON internal_id = block_internal_id"
      " WHERE node_internal_id = ? AND block_internal_id BETWEEN ? AND ?",
      chain.node().id, storage::block_id_floor(first), storage::block_id_floor(last + 1));
  for (; row.step(); ++blocks.last) {
    if (blocks.last >= first && row.integer(1) > bytes_max - blocks.block_bytes) break;
    blocks.block_bytes += row.integer(1);
    blocks.transactions += row.integer(0);
  }
  const auto hash_at = [&](std::int64_t height) {
    const auto hash =
        chain.source().header_hash(chain.node().id, static_cast<block_height>(height));
    if (!hash || blocks.last < first)
      chain.source().connection().damaged("a saved block is missing");
    return *hash;
  };
  if (first > 0) blocks.previous_hash = hash_at(first - 1);
  blocks.last_hash = hash_at(blocks.last);
  return blocks;
}

std::optional<segment> plan_pass(query::node_view& chain, const stack& settled,
                                 const span_rule& spans, const build_limits& limits) {
  const block_height top = unbroken_top(chain.node().chain);
  const std::int64_t first = top_of(settled) + 1;
  if (top < first) return {};
  if (const std::int64_t end = spans.highest_end(0, top); end >= first) {
    if (settled.empty()) return blocks_from(chain, 0, end);
    const segment waiting = blocks_from(chain, first, end);
    if (!limits.is_small(waiting) &&
        waiting.block_bytes * look_up_cost_ratio > joined(settled).block_bytes) {
      return blocks_from(chain, 0, end);
    }
  }
  return blocks_from(chain, first, spans.highest_end(first, top), limits.small_pass_bytes);
}

std::optional<stack> plan_merge(const stack& settled, const span_rule& spans) {
  for (std::size_t upper = 1; upper < settled.size(); ++upper) {
    const segment& low = settled[upper - 1];
    const segment& high = settled[upper];
    if (low.block_bytes <= merge_size_ratio * high.block_bytes &&
        spans.allows(low.first, high.last)) {
      return stack{low, high};
    }
  }
  return {};
}

segment joined(const stack& parts) {
  segment whole{.first = parts.front().first,
                .last = parts.back().last,
                .previous_hash = parts.front().previous_hash,
                .last_hash = parts.back().last_hash,
                .first_token_height = parts.front().first_token_height};
  for (const segment& part : parts) {
    whole.transactions += part.transactions;
    whole.block_bytes += part.block_bytes;
    whole.counts_outputs &= part.counts_outputs;
  }
  return whole;
}

}  // namespace dovetail::ledger

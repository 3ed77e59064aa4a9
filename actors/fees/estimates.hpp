#pragma once

// Fee rates that are worked out without RPC, by the methods of docs/internals/fees.md. All are
// satoshis per 1,000 virtual bytes.

#include "messages/protocol/fees.hpp"

namespace dovetail {

/// What the nodes of all three families have long relayed unless they are told otherwise.
inline constexpr std::int64_t usual_relay_rate = 1'000;
/// An estimate looks back over this many blocks at most.
inline constexpr std::size_t heeded_blocks_max = 12;

/// The virtual bytes that miners can be expected to put into one block.
inline std::int64_t block_capacity(const network& net) {
  // A weight of 4,000,000; and what Bitcoin Cash Node mines unless told otherwise.
  if (net.family != chain_family::bch) return 1'000'000;
  return std::min<std::int64_t>(net.max_block_bytes, 16'000'000);
}

/// A rate that the mempool of a node with this fee filter takes.
std::int64_t minimum_by_filter(std::int64_t filter);
/// The same for a node that sends no filter.
std::int64_t minimum_by_mempool(const mempool_rates& rates);

/// The rate that outbids the backlog. It is 0 if the backlog is shallow, and nothing if the backlog
/// is deep and most of its fees are unknown.
std::optional<std::int64_t> backlog_estimate(const mempool_rates& rates, std::int64_t capacity,
                                             std::int32_t blocks, msg::fee_mode mode);

/// The rate that would have got into enough of the latest blocks, or 0. `thresholds` has what each
/// of them took, the newest first, with 0 for one that had room left.
std::int64_t history_estimate(std::vector<std::int64_t> thresholds, std::int32_t blocks,
                              msg::fee_mode mode);

}  // namespace dovetail

#pragma once

#include "messages/protocol/broadcasts.hpp"

namespace dovetail {

/// The virtual bytes that miners can be expected to put into one block.
std::int64_t block_capacity(const network& net);

/// A fee rate from the mempool alone, by the method of docs/sync.md. It is `minimum` if the backlog
/// is shallow, and nothing if the backlog is deep and most of its fees are unknown.
std::optional<std::int64_t> backlog_estimate(const mempool_rates& rates, std::int64_t capacity,
                                             std::int32_t blocks, msg::fee_mode mode,
                                             std::optional<std::int64_t> minimum);

}  // namespace dovetail

#pragma once

// `keep_blocks`: each node gives up its links and history below its own floor, and a block goes
// when no node has either left.

#include "storage/write/chain_writer.hpp"

namespace dovetail::storage {

bool is_pruning_due(database& connection, std::span<const chain_writer> chains,
                    block_height keep_blocks);

/// Prunes up to `blocks` blocks, lowest first, and fewer if they hold over `transactions`.
void prune_step(database& connection, std::span<chain_writer> chains, block_height keep_blocks,
                std::int64_t blocks, std::int64_t transactions);

}  // namespace dovetail::storage

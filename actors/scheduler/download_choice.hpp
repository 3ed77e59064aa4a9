#pragma once

#include "actors/scheduler/download_board.hpp"

namespace dovetail {

/// Bounds the scheduler's and the buffer's bookkeeping when blocks are tiny.
inline constexpr std::int64_t unsaved_per_node_max = 30'000;
/// What tails may have under way from a node that has recent blocks still to deliver.
inline constexpr std::int64_t tails_share = 32;
/// The same once they are delivered but not yet saved: enough to keep large blocks flowing, and
/// too few for small ones to crowd them.
inline constexpr std::int64_t tails_share_while_saving = 256;
/// A node too slow to be worth waiting for is given one block this often, to measure it again.
inline constexpr duration remeasure_interval = 10s;

/// Claims queued blocks for nodes, choosing the two together, until no pipeline has room.
void choose_downloads(download_board& board, instant now);

}  // namespace dovetail

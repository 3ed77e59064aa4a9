#pragma once

// Making sure of blocks before the only other copy of them is deleted.

#include "messages/store_records.hpp"

namespace dovetail::storage {

class database;

struct read_back_step {
  /// Every block of the node's chain up to this one has now been read back. Nothing if the block
  /// that the step began from has left the chain.
  std::optional<block_ref> top;
  std::int64_t bytes = 0;
};

/// Reads and checks the blocks of the node's chain above `after`, up to `last`, in one snapshot. It
/// stops at a block that is not saved, and after a few megabytes. A zero hash in `after` stands for
/// whichever block is at its height. Throws `fault::damaged`.
read_back_step read_back(database& connection, node_id node, const block_ref& after,
                         block_height last);

/// Returns once everything that was committed before the call would survive a power cut.
void sync_to_disk(database& connection);

}  // namespace dovetail::storage

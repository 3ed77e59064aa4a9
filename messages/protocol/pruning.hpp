#pragma once

// What nodes keep of their own blocks.

#include "messages/protocol/common.hpp"

namespace dovetail::msg {

/// Asks how far down a pruned node has blocks. Only a node with RPC gets an answer.
struct find_reach {
  node_id node = 0;
};
DOVETAIL_FIELDS(find_reach, node)

struct reach_found {
  node_id node = 0;
  block_height first_kept = 0;
};
DOVETAIL_FIELDS(reach_found, node, first_kept)

struct prune_report {
  node_id node = 0;
  prune_status status;
};
DOVETAIL_FIELDS(prune_report, node, status)

}  // namespace dovetail::msg

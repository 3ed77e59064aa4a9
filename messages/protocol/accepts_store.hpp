#pragma once

// What the store's actors accept. Sending anything else does not compile.

#include "messages/protocol/blocks.hpp"
#include "messages/protocol/chains.hpp"
#include "messages/protocol/control.hpp"
#include "messages/protocol/mempools.hpp"
#include "messages/protocol/scanning.hpp"
#include "messages/protocol/store.hpp"

namespace dovetail::msg {

using to_store_writer = list<start, tick, actor_restarted, write_chain, save_blocks, write_mempool,
                             load_mempool, register_node, job_finished, drain>;
using to_store_reader = list<start, find_missing, load_chain>;
using to_admin = list<start, roster, node_added, node_removed, admin_request, admin_deadline,
                      actor_report, node_registered>;

}  // namespace dovetail::msg

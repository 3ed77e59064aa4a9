#pragma once

// What the sync's actors accept. Sending anything else does not compile.

#include "messages/protocol/blocks.hpp"
#include "messages/protocol/chains.hpp"
#include "messages/protocol/control.hpp"
#include "messages/protocol/mempools.hpp"
#include "messages/protocol/scanning.hpp"
#include "messages/protocol/store.hpp"

namespace dovetail::msg {

using to_supervisor =
    list<start, actor_failed, restart_due, node_added, node_removed, set_paused, stop, drained>;
using to_chain_tracker =
    list<start, tick, actor_restarted, node_added, node_removed, node_connected, node_disconnected,
         headers_received, block_announced, locate_block, chain_written, chain_loaded>;
using to_scanner = list<start, actor_restarted, rescan, chain_view, chunk_token, token_epoch,
                        token_wanted, rest_over, missing_found, queue_room, gap_report>;
using to_scheduler = list<start, tick, actor_restarted, set_paused, rescan, chain_view, new_tip,
                          wanted_blocks, space_granted, block_outcomes, blocks_withheld,
                          block_progress, latency_measured, committed>;
using to_block_buffer =
    list<start, tick, actor_restarted, node_added, node_disconnected, reserve_space, release_space,
         block_offered, blocks_arrived, block_located, decoding_done, committed>;
using to_mempool_tracker = list<start, tick, actor_restarted, chain_view, transactions_announced,
                                mempool_answer, mempool_written, mempool_loaded>;
using to_monitor = list<start, tick, node_added, set_paused, chain_view, committed, gap_report,
                        scan_report, buffer_report, download_report, mempool_report>;
using to_decoder = list<start, decode_blocks>;
using to_node_connection = list<start, tick, redial, actor_restarted, socket_opened, socket_data,
                                socket_closed, drop_connection, get_headers, request_blocks,
                                probe_node, block_verdict, query_mempool, broadcast_transaction>;

}  // namespace dovetail::msg

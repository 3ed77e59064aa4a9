#pragma once

// What each actor accepts. Sending anything else does not compile.

#include "messages/protocol/blocks.hpp"
#include "messages/protocol/broadcasts.hpp"
#include "messages/protocol/chains.hpp"
#include "messages/protocol/control.hpp"
#include "messages/protocol/feed.hpp"
#include "messages/protocol/fees.hpp"
#include "messages/protocol/ledger.hpp"
#include "messages/protocol/mempools.hpp"
#include "messages/protocol/pruning.hpp"
#include "messages/protocol/scanning.hpp"
#include "messages/protocol/serving.hpp"
#include "messages/protocol/store.hpp"

namespace dovetail {
namespace msg {

using to_supervisor =
    list<start, actor_failed, restart_due, node_added, node_removed, set_paused, stop, drained>;
using to_chain_tracker = list<start, tick, actor_restarted, node_added, node_removed,
                              node_connected, node_disconnected, listing_moved, headers_received,
                              block_announced, locate_block, chain_written, chain_loaded>;
using to_scanner = list<start, actor_restarted, rescan, chain_view, chunk_token, token_epoch,
                        token_wanted, rest_over, missing_found, queue_room, gap_report>;
using to_scheduler = list<start, tick, actor_restarted, set_paused, rescan, chain_view, new_tip,
                          wanted_blocks, space_granted, block_outcomes, blocks_withheld,
                          block_progress, latency_measured, committed, reach_found>;
using to_block_buffer =
    list<start, tick, actor_restarted, node_added, node_removed, node_disconnected, reserve_space,
         release_space, block_offered, blocks_arrived, block_located, decoding_done, committed>;
using to_mempool_tracker =
    list<start, tick, actor_restarted, chain_view, transactions_announced, mempool_answer,
         mempool_written, mempool_loaded, transaction_held, proof_received, transactions_requested>;
using to_monitor =
    list<start, tick, node_added, set_paused, chain_view, committed, gap_report, prune_report,
         scan_report, buffer_report, download_report, mempool_report, ledger_report, upgrade_report,
         feed_report, settled, traffic_report, webhook_report>;
using to_decoder = list<start, decode_blocks>;
using to_node_connection =
    list<start, tick, redial, actor_restarted, socket_opened, socket_data, socket_closed,
         drop_connection, get_headers, request_blocks, probe_node, block_verdict, query_mempool,
         offer_transactions, broadcast_transaction, probe_transaction>;
using to_store_writer = list<start, tick, actor_restarted, write_chain, save_blocks, write_mempool,
                             load_mempool, register_node, forget_node, node_added, node_removed,
                             job_finished, drain, save_ledger, settle, chains_fed, save_webhook>;
using to_ledger_builder =
    list<start, tick, actor_restarted, committed, job_finished, ledger_saved, settle>;
using to_node_pruner = list<start, tick, actor_restarted, node_added, node_removed, committed,
                            find_reach, rpc_finished, read_finished>;
using to_store_reader = list<start, find_missing, load_chain>;
using to_admin =
    list<start, roster, node_added, node_removed, admin_request, admin_deadline, actor_report,
         node_registered, node_forgotten, client_event, broadcast_result, fee_estimated>;
using to_publisher = list<start, commit_summary, watch_store>;
using to_broadcaster = list<start, node_added, node_removed, broadcast_request, package_request,
                            retry_due, read_finished, rpc_finished, relay_terms, broadcast_answered,
                            broadcast_announced, transactions_requested, transaction_probed>;
using to_fees = list<start, node_added, node_removed, estimate_fee, describe_policy,
                     measure_mempool, read_finished, rpc_finished, relay_terms>;

/// `broadcaster` and `fees` offer these to whoever asked.
using node_answers =
    list<broadcast_result, package_result, fee_estimated, policy_described, mempool_measured>;
using to_http =
    boost::mp11::mp_append<list<start, actor_restarted, status_report, store_changed, client_event,
                                read_finished, retry_due, electrum_report>,
                           node_answers>;
using to_electrum = boost::mp11::mp_append<
    list<start, tick, actor_restarted, status_report, store_changed, client_event, read_finished>,
    node_answers>;
using to_postgres_feed =
    list<start, tick, actor_restarted, store_changed, status_report, job_finished, settle>;
using to_webhook = list<start, tick, actor_restarted, store_changed, status_report, read_finished,
                        job_finished, webhook_saved, retry_due>;

/// Handled for every actor by its shell.
using to_shell = list<inspect, crash>;

/// In the order of `actor_kind`.
#define DOVETAIL_INTERFACE(name, role, count, accepts) , accepts
using interfaces = boost::mp11::mp_rest<list<void DOVETAIL_ACTORS(DOVETAIL_INTERFACE)>>;
#undef DOVETAIL_INTERFACE

using all =
    boost::mp11::mp_unique<boost::mp11::mp_append<to_shell, boost::mp11::mp_flatten<interfaces>>>;

}  // namespace msg

inline constexpr std::size_t actor_kinds = boost::mp11::mp_size<msg::interfaces>::value;

template <actor_kind Kind>
using interface_of = boost::mp11::mp_at_c<msg::interfaces, static_cast<std::size_t>(Kind)>;

template <class Message, class List>
concept listed_in = boost::mp11::mp_contains<List, Message>::value;

template <class Message, actor_kind Kind>
concept accepted_by = listed_in<Message, interface_of<Kind>> || listed_in<Message, msg::to_shell>;

enum class actor_role { deciding, edge };
/// The root is the supervisor, which starts all the others. The store is watched if anything is
/// served or fed.
enum class actor_count {
  root,
  one,
  per_core,
  per_node,
  when_serving,
  when_feeding,
  for_wallets,
  for_webhooks,
  when_watched
};

struct actor_row {
  actor_kind kind;
  actor_role role;
  actor_count count;
};

#define DOVETAIL_ROW(name, role, count, accepts) \
  actor_row{actor_kind::name, actor_role::role, actor_count::count},
inline constexpr std::array actor_table{DOVETAIL_ACTORS(DOVETAIL_ROW)};
#undef DOVETAIL_ROW

constexpr const actor_row& row_of(actor_kind kind) {
  return actor_table.at(static_cast<std::size_t>(kind));
}

/// Any message, immutable and cheap to copy.
class message {
public:
  template <class Message>
  static constexpr std::size_t type_of = boost::mp11::mp_find<msg::all, Message>::value;
  static constexpr std::size_t types = boost::mp11::mp_size<msg::all>::value;

  template <class Message>
    requires boost::mp11::mp_contains<msg::all, Message>::value
  message(Message body)
      : type_{type_of<Message>}, body_{std::make_shared<const Message>(std::move(body))} {}

  /// `body` must be of the type that has this number.
  message(std::size_t type, std::shared_ptr<const void> body)
      : type_{type}, body_{std::move(body)} {}

  std::size_t type() const { return type_; }
  const void* body() const { return body_.get(); }

  template <class Message>
  const Message* as() const {
    return type_ == type_of<Message> ? static_cast<const Message*>(body_.get()) : nullptr;
  }

  /// Calls `visit` with the body if its type is one of `List`, and says whether it was.
  template <class List = msg::all, class Visit>
  bool visit(Visit&& visit) const {
    return [&]<class... Messages>(msg::list<Messages...>) {
      return ((type_ == type_of<Messages> && (visit(*as<Messages>()), true)) || ...);
    }(List{});
  }

private:
  std::size_t type_;
  std::shared_ptr<const void> body_;
};

/// Whether an actor of this kind accepts the message type, for senders that learn it at run time.
bool accepts(actor_kind kind, std::size_t message_type);
/// The name of its struct.
const std::string& message_name(std::size_t message_type);

/// An actor whose interface is known when compiling.
template <actor_kind Kind>
struct address {
  std::int32_t index = 0;
  constexpr operator actor_id() const { return {Kind, index}; }
  /// One of several of its kind.
  constexpr address operator()(std::int32_t which) const { return {which}; }
};

namespace to {
#define DOVETAIL_ADDRESS(name, ...) inline constexpr address<actor_kind::name> name;
DOVETAIL_ACTORS(DOVETAIL_ADDRESS)
#undef DOVETAIL_ADDRESS
constexpr auto connection(node_id node) { return node_connection(node); }
}  // namespace to

}  // namespace dovetail

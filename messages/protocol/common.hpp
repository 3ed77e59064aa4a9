#pragma once

// Terms that the actors' messages share.

#include "messages/chain/network.hpp"
#include "messages/status.hpp"

namespace dovetail {

using duration = std::chrono::microseconds;
/// Time since the run began.
using instant = std::chrono::microseconds;

/// Tells one question, claim or connection from every other. An actor counts up from
/// `first_serial` of its incarnation, so an answer meant for a dead one matches nothing.
using serial = std::uint64_t;
constexpr serial first_serial(std::int32_t incarnation) {
  return (static_cast<serial>(incarnation) << 40U) + 1;
}

enum class actor_kind {
  supervisor,
  chain_tracker,
  heads_scanner,
  tails_scanner,
  scheduler,
  block_buffer,
  mempool_tracker,
  monitor,
  decoder,
  store_writer,
  store_reader,
  node_connection,
  admin,
  http,
};
BOOST_DESCRIBE_ENUM(actor_kind, supervisor, chain_tracker, heads_scanner, tails_scanner, scheduler,
                    block_buffer, mempool_tracker, monitor, decoder, store_writer, store_reader,
                    node_connection, admin, http)

struct actor_id {
  actor_kind kind = actor_kind::supervisor;
  /// A connection's node, a decoder's number from 1, otherwise 0.
  std::int32_t index = 0;
  friend auto operator<=>(const actor_id&, const actor_id&) = default;
};
DOVETAIL_FIELDS(actor_id, kind, index)

BOOST_DESCRIBE_ENUM(chain_family, bch, btc, ltc)
DOVETAIL_FIELDS(network, name, family, magic, default_port, genesis, max_block_bytes, p2pkh_version,
                p2sh_versions, address_prefix, landmark_height, landmark_prefix)

struct node_spec {
  node_id id = 0;
  std::string name;
  std::string host;
  std::uint16_t port = 0;
  dovetail::network network;
  bool pruned = false;
};
DOVETAIL_FIELDS(node_spec, id, name, host, port, network, pruned)

/// "scheduler", "decoder:2" or "node_connection:NAME".
std::string actor_name(actor_id who, const std::vector<node_spec>& nodes);

/// Whether what a user typed means the actor called `name`: the name itself or either side of its
/// colon, in any letter case.
bool names_actor(std::string_view typed, std::string_view name);

/// Who asked for a block, most urgent first.
enum class lane { tip, heads, tails };
BOOST_DESCRIBE_ENUM(lane, tip, heads, tails)

DOVETAIL_FIELDS(block_ref, height, hash)
DOVETAIL_FIELDS(node_progress, node, tip, saved, heads_from)
DOVETAIL_FIELDS(chain_change, node, fork_height, hashes, heads_from)
DOVETAIL_FIELDS(node_greeting, node, user_agent, protocol_version)
DOVETAIL_FIELDS(mempool_transaction, txid, raw)
DOVETAIL_FIELDS(mempool_change, node, added, evicted)
DOVETAIL_FIELDS(mempool_departures, node, txids)

}  // namespace dovetail

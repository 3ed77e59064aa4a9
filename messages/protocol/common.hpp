#pragma once

// Terms that the actors' messages share.

#include "messages/actor_table.hpp"
#include "messages/chain/network.hpp"
#include "messages/status.hpp"

namespace dovetail {

using duration = std::chrono::microseconds;
/// Time since the run began.
using instant = std::chrono::microseconds;

#define DOVETAIL_NAME(name, ...) name,
#define DOVETAIL_KINDS(...) BOOST_DEFINE_ENUM_CLASS(actor_kind, __VA_ARGS__)
DOVETAIL_KINDS(DOVETAIL_ACTORS(DOVETAIL_NAME))
#undef DOVETAIL_KINDS
#undef DOVETAIL_NAME

struct actor_id {
  actor_kind kind = actor_kind::supervisor;
  /// A connection's node, a decoder's number from 1, otherwise 0.
  std::int32_t index = 0;
  friend auto operator<=>(const actor_id&, const actor_id&) = default;
};
DOVETAIL_FIELDS(actor_id, kind, index)

BOOST_DESCRIBE_ENUM(chain_family, bch, btc, ltc)
DOVETAIL_FIELDS(network, name, family, magic, default_port, genesis, max_block_bytes, p2pkh_version,
                p2sh_versions, address_prefix, landmark_height, landmark_prefix, max_tip_age_hours)

struct node_spec {
  node_id id = 0;
  std::string name;
  std::string host;
  std::uint16_t port = 0;
  dovetail::network network;
  bool pruned = false;
  /// It has given headers on this network in an earlier run.
  bool proven = false;
  /// Empty without `prune_behind`. It is new in each run and goes into the user agent, so that RPC
  /// can show whether it reaches the very node that this connection does.
  std::string prune_tag;
};
DOVETAIL_FIELDS(node_spec, id, name, host, port, network, pruned, proven, prune_tag)

/// What Dovetail calls itself when it greets this node.
inline std::string user_agent_for(const node_spec& node) {
  return node.prune_tag.empty() ? "/Dovetail/" : "/Dovetail(" + node.prune_tag + ")/";
}

/// "scheduler", "decoder:2" or "node_connection:NAME".
std::string actor_name(actor_id who, const std::vector<node_spec>& nodes);

/// Whether what a user typed means the actor called `name`: the name itself or either side of its
/// colon, in any letter case.
bool names_actor(std::string_view typed, std::string_view name);

/// Who asked for a block, most urgent first.
enum class lane { tip, heads, tails };
BOOST_DESCRIBE_ENUM(lane, tip, heads, tails)

namespace msg {
template <class... Messages>
using list = boost::mp11::mp_list<Messages...>;
}  // namespace msg

}  // namespace dovetail

// What to tell the user when a connection fails: only the causes that fit that moment.
#pragma once

#include "actors/node_connection/peer_session.hpp"

namespace dovetail {

inline constexpr auto blocks_only_hint =
    "it takes no transactions from peers (blocksonly): set rpc under [[node]], or turn that off";

/// How to give Dovetail one of the node's permissions, as the end of a sentence.
std::string permission_hint(std::string_view permission);
/// Why the node ended `peer` when it was sent a transaction.
std::string broadcast_hang_up_cause(const peer_session& peer);

std::string dial_failure_hint(const node_spec& node, const std::string& reason);
/// For a node that accepted the connection, and ended it before the handshake.
std::string early_hang_up_hint(const node_spec& node);
/// For a node that ended `peer` after the handshake.
std::string hang_up_hint(const peer_session& peer, const std::string& reason);

}  // namespace dovetail

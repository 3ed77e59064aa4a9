#include "actors/node_connection/hints.hpp"

namespace dovetail {

std::string permission_hint(std::string_view permission) {
  return fmt::format("give Dovetail the {} permission by whitebind, as 'dovetail doctor' shows",
                     permission);
}

std::string broadcast_hang_up_cause(const peer_session& peer) {
  return peer.takes_transactions() ? "the transaction is probably invalid" : blocks_only_hint;
}

std::string dial_failure_hint(const node_spec& node, const std::string& reason) {
  if (reason == std::generic_category().message(EMFILE) ||
      reason == std::generic_category().message(ENFILE)) {
    return "Dovetail has run out of file descriptors, and cannot dial: raise ulimit -n";
  }
  return fmt::format(
      "cannot connect ({}): check that the node is running and that the address has its P2P port "
      "(usually {} on {})",
      reason, node.network.default_port, node.network.name);
}

std::string early_hang_up_hint(const node_spec& node) {
  constexpr const char* when_reachable =
      "it may be starting or stopping, be full (maxconnections) or have banned this address; "
      "the noban permission cures the last two";
  if (node.proven) return fmt::format("it hung up before the handshake: {}", when_reachable);
  return fmt::format(
      "it hung up before the handshake: check that its network is {} and that the port is its P2P "
      "port (usually {}), not its RPC port; otherwise {}",
      node.network.name, node.network.default_port, when_reachable);
}

std::string hang_up_hint(const peer_session& peer, const std::string& reason) {
  const risky_request request = peer.suspect();
  switch (request.what) {
    case risky_request::kind::listing:
      return fmt::format("it hung up when asked for its mempool, {}: {}",
                         peer.has_bloom_bit() ? "as nodes do once maxuploadtarget is used up"
                                              : "which it lists only for peers that it trusts",
                         permission_hint("mempool"));
    case risky_request::kind::blocks:
      return fmt::format(
          "it hung up when asked for block {}: unless it was stopped, {}; {}", request.height,
          peer.is_pruned() ? "it is pruned and serves only its last 288 blocks"
                           : "it has reached maxuploadtarget and serves no block over a week old",
          permission_hint("noban"));
    case risky_request::kind::broadcast:
      return "it hung up on a broadcast: " + broadcast_hang_up_cause(peer);
    case risky_request::kind::none:
      break;
  }
  if (peer.in_message())
    return fmt::format("the connection ended with a truncated message ({})", reason);
  return fmt::format(
      "the connection ended ({}): the node was stopped, made room for another peer, or dropped "
      "this address for another program's fault",
      reason);
}

}  // namespace dovetail

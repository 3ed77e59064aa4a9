#pragma once

#include "actors/node_connection/peer_session.hpp"
#include "actors/shell/growing_pause.hpp"

namespace dovetail {

/// Finds out when a node that signals pruning has stopped doing so. A node that began from an
/// assumeutxo snapshot signals it until it has validated its history, and then tells only new
/// connections. So one is opened now and then, and closed after the handshake.
class service_check {
public:
  static constexpr duration pause_min = 1min;
  static constexpr duration pause_max = 10min;

  /// `node` and `sessions` are the actor's, and must outlive this.
  service_check(std::unique_ptr<socket_port> socket, const node_spec& node, session_id& sessions)
      : socket_{std::move(socket)}, node_{&node}, sessions_{&sessions} {}

  /// Call it every second while the first connection shows the node as pruned.
  void tick(instant now);
  /// Call it when the first connection ends.
  void end();
  /// Takes any message, and passes over those that are not about its own socket. Returns true if
  /// the node has now said that it serves every block.
  bool take(const message& body, turn& current);

private:
  void close();

  std::unique_ptr<socket_port> socket_;
  const node_spec* node_;
  session_id* sessions_;
  session_id session_;
  std::optional<peer_session> peer_;
  growing_pause pause_{pause_min, pause_max};
  bool has_begun_ = false;
};

}  // namespace dovetail

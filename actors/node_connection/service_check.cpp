#include "actors/node_connection/service_check.hpp"

namespace dovetail {

void service_check::tick(instant now) {
  if (!pause_.is_over(now)) return;
  pause_.begin(now);
  // The first connection has only just been told.
  if (!std::exchange(has_begun_, true)) return;
  peer_.reset();
  session_ = sessions_->take();
  socket_->dial(session_, node_->host, node_->port);
}

void service_check::end() {
  close();
  pause_.reset();
  has_begun_ = false;
}

void service_check::close() {
  if (std::exchange(session_, {})) socket_->close();
  peer_.reset();
}

bool service_check::take(const message& body, turn& current) {
  if (!session_) return false;
  if (const auto* opened = body.as<msg::socket_opened>(); opened && opened->session == session_)
    peer_.emplace(*node_, session_, session_terms{.relay = false}, *socket_, current.now());
  if (const auto* closed = body.as<msg::socket_closed>(); closed && closed->session == session_)
    close();
  const auto* data = body.as<msg::socket_data>();
  if (data == nullptr || data->session != session_) return false;
  try {
    // No other actor knows of this session, so what it would tell them is dropped.
    turn unheard{current.self(), current.now()};
    peer_->handle(*data, unheard);
  } catch (const decode_error&) {
    close();
  }
  if (!peer_ || !peer_->greeted()) return false;
  const bool serves_all = !peer_->is_pruned();
  close();
  return serves_all;
}

}  // namespace dovetail

#pragma once

#include "actors/node_connection/peer_session.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// Keeps one node connected: dials, hands the socket to a `peer_session`, and dials again with
/// back-off when that ends.
class node_connection final : public actor_logic {
public:
  using accepts = msg::to_node_connection;

  static constexpr duration backoff_min = 200ms;
  static constexpr duration backoff_max = 8s;
  /// A connection that lasted this long resets the back-off.
  static constexpr duration healthy_after = 30s;
  static constexpr duration dial_timeout = 10s;

  explicit node_connection(std::unique_ptr<socket_port> socket) : socket_{std::move(socket)} {}

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::redial& redial, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::socket_opened& opened, turn& current);
  void handle(const msg::socket_closed& closed, turn& current);
  void handle(const msg::drop_connection& drop, turn& current);
  void handle(const msg::broadcast_transaction& broadcast, turn& current);

  /// Everything else is the session's, unless it was meant for an earlier one.
  template <class Message>
  void handle(const Message& body, turn& current) {
    if (peer_ && body.session == session_) peer_->handle(body, current);
  }

private:
  void hang_up(const std::string& reason, turn& current);

  std::unique_ptr<socket_port> socket_;
  node_spec node_;
  session_id next_session_ = session_id::first();
  /// 0 between connections.
  session_id session_;
  instant dialled_{};
  std::optional<peer_session> peer_;
  duration backoff_ = backoff_min;
  std::int64_t dials_ = 0;
  std::string last_problem_;
};

}  // namespace dovetail

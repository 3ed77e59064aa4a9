#pragma once

#include "actors/node_connection/second_link.hpp"
#include "actors/node_connection/service_check.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// Keeps one node connected: dials, hands the socket to a `peer_session`, and dials again with
/// back-off when that ends. What the node may hang up for goes to a `second_link`.
class node_connection final : public actor_logic {
public:
  using accepts = msg::to_node_connection;

  static constexpr duration backoff_min = 200ms;
  static constexpr duration backoff_max = 8s;
  /// A connection that lasted this long resets the back-off.
  static constexpr duration healthy_after = 30s;
  /// A wrong magic makes some nodes drop every peer at the address, so it is rarely sent again.
  static constexpr duration wrong_network_pause_min = 2min;
  static constexpr duration wrong_network_pause_max = 10min;
  /// A node that was once on its network is given longer to come back before that is suspected.
  static constexpr duration early_hang_ups_allowed_for = 1min;
  /// A busy node may take this long to answer, so less is not reported as silence.
  static constexpr duration usual_silence = 3s;

  explicit node_connection(const std::function<std::unique_ptr<socket_port>()>& make_socket)
      : socket_{make_socket()},
        second_{make_socket(), node_, next_session_},
        services_{make_socket(), node_, next_session_} {}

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
  void handle(const msg::probe_transaction& probe, turn& current);

  void handle(const msg::request_blocks& request, turn& current);
  void handle(const msg::probe_node& probe, turn& current);
  /// Everything else is a session's, unless it was meant for an earlier one.
  template <class Message>
  void handle(const Message& body, turn& current) {
    if (peer_ && body.session == session_) peer_->handle(body, current);
    if (!second_.owns(body.session) || second_.peer() == nullptr) return;
    try {
      second_.peer()->handle(body, current);
    } catch (const decode_error& problem) {
      second_.hang_up(problem.what(), current);
    }
  }

private:
  void report_traffic(turn& current);
  void pass_on_probes(turn& current);
  void report(msg::transaction_probed probed, turn& current);
  void closed_before_handshake(turn& current);
  void closed_after_handshake(const std::string& reason, turn& current);
  /// Dials again after `pause`, or else after the usual back-off.
  void hang_up(const std::string& reason, turn& current, std::optional<duration> pause = {});

  std::unique_ptr<socket_port> socket_;
  node_spec node_;
  session_id next_session_ = session_id::first();
  /// 0 between connections.
  session_id session_;
  instant dialled_{};
  std::optional<peer_session> peer_;
  second_link second_;
  service_check services_;
  /// For the next session: what the node was asked when it last hung up.
  session_terms terms_;
  growing_pause backoff_{backoff_min, backoff_max};
  growing_pause wrong_network_pause_{wrong_network_pause_min, wrong_network_pause_max};
  /// Since when it has hung up before every handshake.
  std::optional<instant> hanging_up_since_;
  std::int64_t dials_ = 0;
  /// Over both connections, since the last tick.
  std::int64_t bytes_received_ = 0;
  instant last_tick_{};
  bool reported_idle_ = false;
  std::string last_problem_;
};

}  // namespace dovetail

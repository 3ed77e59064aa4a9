#pragma once

#include <span>
#include <variant>

#include "actors/http/responses.hpp"

namespace dovetail::http {

/// One client's WebSocket, in either of GraphQL's two subprotocols. An `id` is JSON text.
class graphql_socket {
public:
  struct begin_operation {
    std::string id;
    graphql::json request;
  };
  struct end_operation {
    std::string id;
  };
  /// Empty if the message needs nothing more.
  using command = std::variant<std::monostate, begin_operation, end_operation>;

  /// Accepts the client's upgrade. If it offers neither subprotocol, the legacy one is assumed.
  graphql_socket(net::server_port& clients, client_id client, std::span<const std::string> offered);

  command receive(std::string_view text);

  void send_result(const std::string& id, std::string_view response);
  void send_error(const std::string& id, const graphql::error& failure);
  void send_complete(const std::string& id);
  /// Follows an `end_operation` that ended one.
  void confirm_end(const std::string& id);
  void refuse_repeated(const std::string& id);

  /// Call it every few seconds. It closes a client that has not greeted in time, and shows life to
  /// legacy clients, which give up on a silent server.
  void keep_up(bool greeting_is_overdue);

  /// Whether the peer has yet to take a result.
  bool is_behind() const { return behind_; }
  void drained() { behind_ = false; }

private:
  void greet();
  void send(std::string_view type, const std::string& id, std::string_view payload = {});
  command close(std::uint16_t code, std::string reason);

  net::server_port* clients_;
  client_id client_;
  bool legacy_ = true;
  bool greeted_ = false;
  bool behind_ = false;
};

}  // namespace dovetail::http

#pragma once

#include "actors/http/server.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// The other actors' side of the HTTP server, whose own threads do the serving.
class http_actor final : public actor_logic {
public:
  using accepts = msg::to_http;

  explicit http_actor(http::server& server) : server_{&server} {}

  void receive(const message& body, turn& current) override { dispatch(*this, body, current); }
  nlohmann::json state() const override { return server_->inspect(); }

  void handle(const msg::start& /*started*/, turn& /*current*/) { server_->store_changed(); }
  void handle(const msg::store_changed& /*changed*/, turn& /*current*/) {
    server_->store_changed();
  }
  void handle(const msg::status_report& report, turn& /*current*/) {
    server_->publish(*report.status.value);
  }
  static void handle(const msg::broadcast_transaction& broadcast, turn& current) {
    current.send(to::connection(broadcast.node), broadcast);
  }

private:
  http::server* server_;
};

}  // namespace dovetail

#pragma once

#include "tests/simulation/world/world.hpp"

namespace dovetail::simulation {

/// A WebSocket client of a world's running `http` actor. A subscription's id is its text.
class subscriber {
public:
  explicit subscriber(world& host) : port_{host.http_clients()}, client_{port_->connect()} {
    port_->tell(client_, net::request{.method = "GET",
                                      .target = "/v1/graphql",
                                      .wants_websocket = true,
                                      .offered_protocols = {"graphql-transport-ws"}});
    port_->tell(client_, net::text{R"({"type":"connection_init"})"});
  }

  /// `fields` is what follows the word "subscription".
  void subscribe(const std::string& fields) {
    const nlohmann::json message{
        {"type", "subscribe"}, {"id", fields}, {"payload", {{"query", "subscription " + fields}}}};
    port_->tell(client_, net::text{message.dump()});
  }

  /// The payloads of its results and errors, oldest first.
  std::vector<nlohmann::json> heard(const std::string& fields) const {
    std::vector<nlohmann::json> payloads;
    for (const auto& text : port_->of(client_).texts) {
      auto message = nlohmann::json::parse(text);
      if (message["id"] == fields) payloads.push_back(message["payload"]);
    }
    return payloads;
  }

  /// False once the actor that it connected to is gone.
  bool is_served_by(const world& host) const { return port_ == host.http_clients(); }
  void stop_reading() { port_->of(client_).is_stuck = true; }
  void read_on() { port_->unstick(client_); }

private:
  std::shared_ptr<client_port> port_;
  client_id client_;
};

}  // namespace dovetail::simulation

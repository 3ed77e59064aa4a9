#pragma once

#include <ranges>

#include "tests/simulation/world/world.hpp"

namespace dovetail::simulation {

/// A client of a world's running `electrum` actor.
class wallet {
public:
  /// With an `address_key` it has the limits of an address that is not loopback.
  explicit wallet(world& host, const std::string& address_key = {})
      : world_{&host}, port_{host.electrum_clients()}, client_{port_->connect()} {
    port_->tell(client_, net::opened{"192.0.2.1:1", address_key});
  }

  /// With the next id.
  nlohmann::json request(const std::string& method, const nlohmann::json& params) {
    return {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", params}};
  }
  void send_line(const std::string& line) { port_->tell(client_, net::text{line}); }
  /// Returns the request's id.
  int send(const std::string& method, const nlohmann::json& params = nlohmann::json::array()) {
    send_line(request(method, params).dump());
    return last_id_;
  }

  /// Every line that it has been sent, oldest first.
  const std::deque<nlohmann::json>& heard() {
    const auto& texts = port_->of(client_).texts;
    while (heard_.size() < texts.size())
      heard_.push_back(nlohmann::json::parse(texts[heard_.size()]));
    return heard_;
  }
  /// Null while there is none. It does not look into batches.
  const nlohmann::json* response_to(int id) {
    for (const auto& message : heard() | std::views::reverse) {
      if (message.is_object() && message.contains("id") && message["id"] == id) return &message;
    }
    return nullptr;
  }
  /// Runs the world until the response has come.
  nlohmann::json await(int id) {
    if (!world_->run_until([&] { return response_to(id) != nullptr; }))
      throw std::runtime_error{"a request was not answered"};
    return *response_to(id);
  }
  /// The result. Throws with the response if that is an error.
  nlohmann::json call(const std::string& method,
                      const nlohmann::json& params = nlohmann::json::array()) {
    const nlohmann::json response = await(send(method, params));
    if (!response.contains("result")) throw std::runtime_error{method + ": " + response.dump()};
    return response["result"];
  }
  /// The last value that it was notified of for that key.
  std::optional<nlohmann::json> last_notified(const std::string& key) {
    for (const auto& message : heard() | std::views::reverse) {
      if (message.contains("params") && message["params"][0] == key) return message["params"][1];
    }
    return {};
  }

  bool is_connected() { return port_ == world_->electrum_clients() && !port_->of(client_).closed; }
  std::size_t bytes_held() { return port_->of(client_).bytes->bytes; }
  void leave() { port_->close(client_, {}); }
  void stop_reading() { port_->of(client_).is_stuck = true; }
  void read_on() { port_->unstick(client_); }

private:
  world* world_;
  std::shared_ptr<client_port> port_;
  client_id client_;
  int last_id_ = 0;
  std::deque<nlohmann::json> heard_;
};

}  // namespace dovetail::simulation

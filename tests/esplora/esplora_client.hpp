#pragma once

#include <doctest/doctest.h>

#include "tests/simulation/world/world.hpp"

namespace dovetail::test {

/// A client of a world's running `http` actor.
class esplora_client {
public:
  explicit esplora_client(simulation::world& host) : world_{&host} {}

  std::string base = "/api";
  /// With one it has the limits of an address that is not loopback.
  std::string address_key;
  net::header_list headers;

  /// With a body it is a POST.
  client_id send(const std::string& path, const std::optional<std::string>& body = {}) {
    const client_id client = world_->http_clients()->connect();
    world_->http_clients()->tell(
        client, net::request{body ? "POST" : "GET", base + path, headers, body.value_or(""),
                             "192.0.2.1:1", address_key});
    return client;
  }
  const std::optional<net::response>& response_to(client_id client) {
    return world_->http_clients()->of(client).response;
  }
  net::response await(client_id client) {
    REQUIRE(world_->run_until([&] { return response_to(client).has_value(); }));
    return *response_to(client);
  }
  net::response ask(const std::string& path, const std::optional<std::string>& body = {}) {
    return await(send(path, body));
  }

  // These two fail the test unless the status is 200.
  std::string text(const std::string& path, const std::optional<std::string>& body = {}) {
    net::response reply = ask(path, body);
    REQUIRE_MESSAGE(reply.status == 200, path, ": ", reply.body);
    return std::move(reply.body);
  }
  nlohmann::json get(const std::string& path, const std::optional<std::string>& body = {}) {
    return nlohmann::json::parse(text(path, body));
  }

  /// The status and the text, as in "404 Block not found".
  std::string outcome(const std::string& path, const std::optional<std::string>& body = {}) {
    const net::response reply = ask(path, body);
    return std::to_string(reply.status) + " " + reply.body;
  }

  /// A whole history as BDK reads it, which stops at the first page of under 25.
  nlohmann::json history_as_bdk(const std::string& script_path) {
    auto all = nlohmann::json::array();
    for (std::string path = script_path + "/txs";;) {
      const nlohmann::json page = get(path);
      all.insert(all.end(), page.begin(), page.end());
      if (page.size() < 25) return all;
      path = script_path + "/txs/chain/" + page.back().at("txid").get<std::string>();
    }
  }

private:
  simulation::world* world_;
};

inline std::string path_of(byte_view script) {
  return "/scripthash/" + to_hex(sha256(script).data);
}

/// Empty if it was not sent.
inline std::string header_of(const net::response& reply, std::string_view name) {
  const auto found = std::ranges::find(reply.headers, name, &net::header_list::value_type::first);
  return found == reply.headers.end() ? "" : found->second;
}

}  // namespace dovetail::test

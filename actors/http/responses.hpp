#pragma once

#include "actors/net/port.hpp"
#include "actors/serve/read_task.hpp"
#include "messages/graphql/error.hpp"

namespace dovetail::http {

using net::request;
using net::response;

/// A request that has been let in, as a route sees it.
struct call {
  client_id client;
  std::shared_ptr<const request> asked;
  serve::address_id address = 0;
  std::shared_ptr<net::budget> bytes;
  /// Call it once, unless the request becomes a WebSocket.
  std::function<void(response, instant now)> respond;

  serve::read_owner owner() const { return {address, client.value}; }
};

/// Every refusal has GraphQL's shape, so that any client can show it.
inline response refusal(unsigned status, const char* code, const std::string& message) {
  return {status, graphql::error{code, message}.response()};
}

inline response wrong_method(const char* code, const std::string& message, const char* allowed) {
  response refused = refusal(405, code, message);
  refused.headers.emplace_back("Allow", allowed);
  return refused;
}

/// The error that a client is given for a read that failed.
graphql::error error_for(const read_failure& failed);

/// The error for a client that has its share of the `total` that all have together. It tells the
/// operator too.
graphql::error no_share(const char* code, std::string_view what, std::size_t total,
                        const std::string& peer, net::server_port& clients);

}  // namespace dovetail::http

#pragma once

#include <set>

#include "actors/http/query_pool.hpp"

namespace dovetail::http {

inline constexpr std::string_view modern_protocol = "graphql-transport-ws";
inline constexpr std::string_view legacy_protocol = "graphql-ws";

class socket_session;

/// GraphQL over WebSocket. A subscription runs again once the store has changed, and its result is
/// sent if it differs. Use it on the transport's thread, but for the two atomics.
struct subscription_hub {
  transport& timers;
  query_pool& pool;
  const graphql::execution_options& options;

  std::atomic<std::uint64_t> store_version = 0;
  std::atomic<std::size_t> running = 0;
  std::set<socket_session*> sessions;
  std::size_t held_bytes = 0;
  bool ticking = false;

  std::unique_ptr<socket_reader> open(socket& peer, std::string_view protocol);
  void tick();
};

}  // namespace dovetail::http

#pragma once

#include "actors/http/responses.hpp"
#include "messages/protocol/serving.hpp"

namespace dovetail::http {

/// What the server says of itself.
struct server_load {
  std::size_t connections = 0;
  std::size_t subscriptions = 0;
  std::size_t payment_streams = 0;
  std::size_t queries_waiting = 0;
  std::uint64_t requests = 0;
  std::uint64_t queries = 0;
  std::uint64_t slow_queries = 0;
  std::size_t buffered_bytes = 0;
};
DOVETAIL_FIELDS(server_load, connections, subscriptions, payment_streams, queries_waiting, requests,
                queries, slow_queries, buffered_bytes)

/// What has been asked of one network's Esplora API.
struct esplora_load {
  std::string network;
  /// Each is named by its route.
  std::vector<msg::method_use> methods;
};

/// 200 if on every network some node's tip is being followed, and with `needs_history` that some
/// node's history is complete too; otherwise 503.
response health(const sync_status& status, bool needs_history);

/// In Prometheus's text format.
response metrics(const sync_status& status, const server_load& load,
                 const net::shut_out_counts& shut_outs,
                 std::span<const msg::electrum_load> electrum,
                 std::span<const esplora_load> esplora);

}  // namespace dovetail::http

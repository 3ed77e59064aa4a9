#pragma once

// docs/reference/limits.md lists these for clients, with those of messages/graphql/limits.hpp.

#include <chrono>

namespace dovetail::http::limits {

using namespace std::chrono_literals;

/// Fewer if the process is short of file descriptors.
inline constexpr std::size_t connections = 512;
/// Nearly all, since one address may be a reverse proxy that `clients.proxies` does not list.
inline constexpr std::size_t connections_per_address = 450;
/// WebSockets stay open, so they must leave some connections for requests.
inline constexpr std::size_t sockets = 400;
inline constexpr std::uint32_t header_bytes = 32'000;
/// For a request to arrive, a response to leave, or a WebSocket's peer to show life.
inline constexpr auto transfer_time = 60s;

/// From a query's arrival to its answer.
inline constexpr auto query_time = 10s;
/// How long a query waits for a block whose header has just arrived.
inline constexpr auto arrival_time = 2s;

inline constexpr std::size_t subscriptions = 2'000;
inline constexpr std::size_t subscriptions_per_socket = 100;
/// What running operations keep in memory.
inline constexpr std::size_t subscription_bytes = 200'000'000;
inline constexpr std::size_t subscription_bytes_per_socket = 10'000'000;
inline constexpr std::size_t unsent_messages = 1'000;
inline constexpr auto greeting_time = 10s;
/// The least time between two runs of one subscription.
inline constexpr auto refresh_interval = 100ms;
/// How many runs of a subscription in a row may run out of time or fail before it is ended.
inline constexpr int overruns = 3;

/// Like WebSockets, they must leave some connections for requests.
inline constexpr std::size_t payment_streams = 64;
/// What all of them keep in memory: scripts, unconfirmed payments and candidates from the index.
inline constexpr std::size_t payment_bytes = 400'000'000;
/// About the longest that one keeps a thread and a snapshot.
inline constexpr auto payment_step_time = 25ms;
/// The least time between two steps of one that follows the tip.
inline constexpr auto payment_step_interval = 15ms;

}  // namespace dovetail::http::limits

#pragma once

// docs/reference/limits.md lists these for clients.

#include <chrono>

namespace dovetail::electrum::limits {

using namespace std::chrono_literals;

/// Room for the hex of the largest transaction that any node relays, twice over.
inline constexpr std::size_t line_bytes = 4'000'000;
inline constexpr std::size_t batch_requests = 2'000;
/// JSON values in one line. A tree of them takes far more memory than their text.
inline constexpr std::size_t line_values = 20 * batch_requests;
/// Of a request's id and of a client's name.
inline constexpr std::size_t name_bytes = 200;

inline constexpr std::int64_t headers = 2'016;
/// The answers to one batch.
inline constexpr std::size_t batch_bytes = 128'000'000;
/// What an unanswered request counts for against its client's budget, besides its text. That covers
/// its place in the queues and an answer of up to `short_answer_bytes`.
inline constexpr std::size_t request_bytes = 1'000;
inline constexpr std::size_t short_answer_bytes = 300;

/// For each listener; fewer if the process is short of file descriptors.
inline constexpr std::size_t connections = 20'000;
inline constexpr std::size_t subscriptions = 4'000'000;

// For one IP address, unless it has no limits.
inline constexpr std::size_t connections_per_address = 200;
inline constexpr std::size_t subscriptions_per_address = 200'000;
/// An address that goes on asking when told to slow down is disconnected at this debt.
inline constexpr double points_debt = 200'000;

// For one connection.
/// Its next line is not read while so many are unanswered.
inline constexpr std::size_t open_lines = 1'000;
inline constexpr std::size_t open_requests_per_client = 20'000;
/// Its other reads wait in the actor, where they can be held back.
inline constexpr std::size_t reads_under_way = 256;
/// While it holds more, only its oldest line is read for, and only once it has taken what was sent.
inline constexpr std::size_t unsent_bytes = 4'000'000;
/// A reorganisation may notify every subscription at once.
inline constexpr std::size_t unsent_messages = 2 * subscriptions_per_address;
inline constexpr auto idle_time = 10min;
/// For a handshake, or for one message to be sent.
inline constexpr auto transfer_time = 120s;

/// Of one request's reading.
inline constexpr auto read_time = 30s;
/// How long a history waits for the parent of an unmined transaction, without which it has no fee.
inline constexpr auto parent_time = 10s;

}  // namespace dovetail::electrum::limits

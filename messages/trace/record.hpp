#pragma once

#include "messages/actors.hpp"

namespace dovetail {

struct outgoing {
  actor_id to;
  /// Only an actor's messages to itself are delayed.
  duration delay{};
  message body;
};

/// One turn of one actor: what it received, when, and what it sent.
struct trace_record {
  instant time{};
  actor_id actor;
  /// The actor itself for its timers and ports.
  actor_id from;
  message received;
  std::vector<outgoing> sent;
};

/// The message's fields.
nlohmann::json message_to_json(const message& body);

}  // namespace dovetail

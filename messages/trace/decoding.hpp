// Records as a file holds them, which need not be as this program would write them.
#pragma once

#include "messages/chain/codec.hpp"
#include "messages/trace/record.hpp"

namespace dovetail::trace {

struct stored_message {
  std::string type;
  /// As `message_to_json` gave them when the trace was recorded.
  nlohmann::json fields;
};

struct stored_outgoing {
  actor_id to;
  duration delay{};
  stored_message body;
};

struct stored_record {
  instant time{};
  actor_id actor;
  actor_id from;
  stored_message received;
  std::vector<stored_outgoing> sent;
};

/// What a trace's header says about its records.
struct record_layout {
  nlohmann::json schema;
  /// The message types, by the numbers that records give them.
  std::vector<std::string> types;
};

/// Throws `decode_error`.
stored_record decode_record(byte_view payload, const record_layout& layout);

/// This program's message of that name, if it has one. Fields that were not recorded keep their
/// defaults. Throws `decode_error` if one no longer fits its type.
std::optional<message> to_message(const stored_message& stored);

/// Whether the two agree in all that was recorded.
bool matches(const stored_outgoing& recorded, const outgoing& sent);

}  // namespace dovetail::trace

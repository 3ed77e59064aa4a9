#pragma once

// The JSON-RPC messages around Electrum's answers.

#include "messages/electrum/failure.hpp"
#include "messages/json_text.hpp"

namespace dovetail::electrum {

// Clients test whether `error` and `id` are there at all, so each message has only its own keys.
// An `id` is JSON text.

/// All but the result itself and the closing brace.
json_text start_result(std::string_view id);
std::string result_message(std::string_view id, std::string_view result);
std::string error_message(std::string_view id, const failure& why);
/// `key` is JSON text, and empty for a tip.
std::string notification(std::string_view method, std::string_view key, std::string_view value);

}  // namespace dovetail::electrum

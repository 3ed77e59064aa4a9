#pragma once

// The symmetric signatures of Standard Webhooks.

#include <string>
#include <vector>

#include "messages/chain/bytes.hpp"

namespace dovetail::webhooks {

/// The keys in a file that has a `whsec_` secret on each line: two while one replaces the other.
/// Throws `config::error`, which quotes nothing.
std::vector<bytes> parse_secrets(std::string_view text);

/// The value of `webhook-signature`. `timestamp` is in seconds since 1970.
std::string signatures_of(const std::vector<bytes>& keys, std::string_view id,
                          std::int64_t timestamp, std::string_view body);

}  // namespace dovetail::webhooks

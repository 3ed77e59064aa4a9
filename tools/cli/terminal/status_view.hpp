#pragma once

// A sync's status as text, for `run`, `demo`, `admin status` and `admin watch`.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace dovetail::cli {

/// A few lines for each node, then one for the buffer. `status` is a `sync_status` as JSON.
/// Given a screen's width, each chain is drawn with its saved blocks, gaps and the two scanners.
std::vector<std::string> status_lines(const nlohmann::json& status,
                                      std::optional<std::size_t> width);
/// The part of those that is about its `webhooks`.
std::vector<std::string> webhook_lines(const nlohmann::json& status);

}  // namespace dovetail::cli

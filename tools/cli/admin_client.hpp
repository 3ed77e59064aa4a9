#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>

namespace dovetail::cli {

/// Sends one command to the Dovetail that runs on `database` and returns its result, or nothing
/// if none is running. A refusal is thrown. "stop" returns once the database is closed.
std::optional<nlohmann::json> ask_running(const std::filesystem::path& database,
                                          const std::vector<std::string>& words);

}  // namespace dovetail::cli

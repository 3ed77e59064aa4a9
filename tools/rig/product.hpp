#pragma once

#include <nlohmann/json.hpp>

#include "tools/rig/child_process.hpp"

/// The `dovetail` binary that was built beside the running program, and its database.
namespace dovetail::rig {

/// The binary's path, then `words`: for `child_process` and `run`.
arguments dovetail_command(const arguments& words);

/// What the command prints when given `--json`. Throws with its message unless it exits 0.
nlohmann::json dovetail_json(const arguments& words);

/// The rows of `dovetail sql`.
nlohmann::json sql_rows(const std::filesystem::path& database, const std::string& query);

/// `dovetail run` on `database`, with a `--node` for each of `nodes`, then `more`.
arguments run_command(const std::filesystem::path& database, const arguments& nodes,
                      const arguments& more = {});

/// Runs with `--until-synced`. Throws with the log unless that exits 0.
outcome sync(const std::filesystem::path& database, const arguments& nodes,
             const arguments& more = {}, std::chrono::milliseconds timeout = patience);

/// Writes `settings` to a TOML file beside `database`, and returns the flags that name it.
arguments with_settings(const std::filesystem::path& database, std::string_view settings);

/// The database with its write-ahead log.
std::int64_t stored_bytes(const std::filesystem::path& database);

}  // namespace dovetail::rig

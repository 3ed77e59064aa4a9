#pragma once

#include "config/settings.hpp"
#include "tools/cli/doctor/finding.hpp"

namespace dovetail::cli {

/// The database to check in place of the one that a configuration names, if that is the packaged
/// service's: its unit gives `--db`.
std::optional<std::string> service_database(const std::optional<std::string>& config_file);

/// The database, disk, open files, ports and PostgreSQL. `block_bytes` is the size of all the
/// blocks that a run would keep, if that is known.
findings check_host(const config::settings& settings, std::optional<std::int64_t> block_bytes);

}  // namespace dovetail::cli

#pragma once

#include "config/settings.hpp"
#include "tools/cli/doctor/finding.hpp"

namespace dovetail::cli {

/// The database to check in place of the one that a configuration names, if that is the packaged
/// service's: its unit gives `--db`.
std::optional<std::string> service_database(const std::optional<std::string>& config_file);

struct chain_sizes {
  /// Of all the blocks that a run would keep, if that is known.
  std::optional<std::int64_t> block_bytes;
  /// What `prune_behind` will free on the nodes' disks.
  std::int64_t freed_bytes = 0;
};

/// The database, disk, open files, ports and PostgreSQL.
findings check_host(const config::settings& settings, const chain_sizes& sizes);

}  // namespace dovetail::cli

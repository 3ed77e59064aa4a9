#pragma once

#include "config/load.hpp"
#include "tools/cli/command.hpp"

namespace dovetail::cli {

/// --db, --config and --json, which every command that reads a database takes.
struct database_options {
  std::optional<std::string> database;
  std::optional<std::string> config_file;
  bool json = false;

  void declare(command& target) {
    target.option("--db", database, "FILE", "The database (default: dovetail.db)")
        .option("--config", config_file, "FILE", "A configuration file that names the database")
        .flag("--json", json, "Print JSON");
  }

  /// Holds the database's path and the known networks.
  config::settings settings() const { return config::load_for_reading(config_file, database); }
};

}  // namespace dovetail::cli

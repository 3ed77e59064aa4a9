// The loadable extension: `.load dovetail` in the sqlite3 shell, or `load_extension` elsewhere.

#include <cstdio>

#include "config/networks.hpp"
#include "host_sqlite.hpp"
#include "storage/sql/install.hpp"

namespace {

/// The planner asks for the constants in a query, which older versions cannot tell.
constexpr int sqlite_version_min = 3'038'000;

void notify_on_stderr(const std::string& text) {
  std::fprintf(stderr, "dovetail: %s\n", text.c_str());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int sqlite3_dovetail_init(
    sqlite3* connection, char** message, const sqlite3_api_routines* host) {
  host_sqlite = host;
  if (sqlite3_libversion_number() < sqlite_version_min) {
    *message = sqlite3_mprintf("Dovetail needs SQLite 3.38 or later, not %s", sqlite3_libversion());
    return SQLITE_ERROR;
  }
  try {
    dovetail::query::install_sql(connection, notify_on_stderr,
                                 dovetail::config::builtin_networks());
    return SQLITE_OK;
  } catch (const std::exception& problem) {
    *message = sqlite3_mprintf("%s", problem.what());
    return SQLITE_ERROR;
  }
}

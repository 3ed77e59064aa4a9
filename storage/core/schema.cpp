#include "storage/core/schema.hpp"

#include <fmt/chrono.h>

#include "storage/core/database.hpp"
#include "storage/core/store_row.hpp"
#include "storage/core/tables/format1.hpp"
#include "storage/core/tables/format2_blocks.hpp"
#include "storage/core/tables/format2_ledger.hpp"
#include "storage/core/tables/format2_mempools.hpp"
#include "storage/core/tables/format2_nodes.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"

namespace dovetail::storage {
namespace {

/// Step n takes a file from format n to format n + 1. A released step is never edited.
const std::array<std::vector<const char*>, format_version> migrations{
    {{tables::format1},
     {tables::format2_nodes, tables::format2_blocks, tables::format2_mempools,
      tables::format2_ledger}}};

/// The file's format, which this program can read or migrate.
std::int64_t known_format(database& connection) {
  if (connection.integer("PRAGMA application_id") != application_id) {
    throw foreign_file(connection.name());
  }
  const std::int64_t version = connection.integer("PRAGMA user_version").value_or(0);
  if (version < 1) throw foreign_file(connection.name());
  if (version > format_version) {
    throw error{fault::foreign,
                fmt::format("{} has format {} and this Dovetail reads up to {}: upgrade Dovetail",
                            connection.name(), version, format_version)};
  }
  return version;
}

bool is_blank(database& connection) {
  return connection.integer("PRAGMA application_id") == 0 &&
         connection.integer("PRAGMA user_version") == 0 &&
         !connection.integer("SELECT 1 FROM sqlite_schema");
}

}  // namespace

std::string stored_time(std::chrono::system_clock::time_point time) {
  using namespace std::chrono;
  const auto whole = floor<seconds>(time);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(system_clock::to_time_t(whole)),
                     duration_cast<milliseconds>(time - whole).count());
}

error foreign_file(const std::string& name) {
  return {fault::foreign, fmt::format("{} is not a Dovetail database: name another file", name)};
}

void check_format(database& connection) { known_format(connection); }

void create_or_migrate(database& connection, int key_bits) {
  const std::int64_t found = is_blank(connection) ? 0 : known_format(connection);
  if (found == format_version) return;
  write_transaction transaction{connection};
  store_row settings{.key_bits = key_bits};
  if (found > 0) settings = read_store_row(connection);
  if (found == 1) settings.upgrade_work = upgrade_progress(connection).total;
  for (const auto& step : std::span{migrations}.subspan(found)) {
    for (const char* part : step) connection.execute(part);
  }
  write_store_row(connection, settings);
  connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                 application_id, format_version));
  transaction.commit();
}

}  // namespace dovetail::storage

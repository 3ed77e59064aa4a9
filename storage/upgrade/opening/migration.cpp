#include "storage/upgrade/opening/migration.hpp"

#include <fmt/format.h>

#include "storage/core/node_reader.hpp"
#include "storage/core/store_row.hpp"
#include "storage/core/tables/format1.hpp"
#include "storage/core/tables/format2_blocks.hpp"
#include "storage/core/tables/format2_ledger.hpp"
#include "storage/core/tables/format2_mempools.hpp"
#include "storage/core/tables/format2_nodes.hpp"
#include "storage/core/tables/format3.hpp"
#include "storage/core/tables/format3_webhooks.hpp"
#include "storage/upgrade/opening/older_formats.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"

namespace dovetail::storage {
namespace {

/// Step n takes a file from format n to format n + 1. A released step is never edited.
const std::array<std::vector<const char*>, format_version> migrations{
    {{tables::format1},
     {tables::format2_nodes, tables::format2_blocks, tables::format2_mempools,
      tables::format2_ledger},
     {tables::format3, tables::format3_webhooks}}};

bool is_blank(database& connection) {
  return connection.integer("PRAGMA application_id") == 0 &&
         connection.integer("PRAGMA user_version") == 0 &&
         !connection.integer("SELECT 1 FROM sqlite_schema");
}

/// A damaged chain is left out, so that a repair can still open the file.
std::vector<node_progress> conditions_to_keep(database& connection) {
  std::vector<node_progress> nodes;
  for (stored_chain& chain : read_stored_chains(connection)) {
    if (!chain.is_sound) continue;
    read_condition(connection, chain.progress);
    nodes.push_back(std::move(chain.progress));
  }
  return nodes;
}

/// Nothing if the row is damaged. It then stays as it is, for a repair to mend.
std::optional<store_row> settings_to_keep(database& connection) {
  try {
    store_row settings = read_store_row(connection);
    if (had_format1(connection)) {
      settings.upgrade_work = std::max<std::int64_t>(upgrade_progress(connection).total, 1);
    }
    return settings;
  } catch (const error& problem) {
    if (problem.kind() != fault::damaged || connection.format() == 1) throw;
    return std::nullopt;
  }
}

}  // namespace

void create_or_migrate(database& connection, int key_bits) {
  const bool is_new = is_blank(connection);
  if (!is_new) check_format(connection);
  const int found = is_new ? 0 : connection.format();
  if (found == format_version) return;
  write_transaction transaction{connection};
  const auto settings = is_new ? store_row{.key_bits = key_bits} : settings_to_keep(connection);
  const auto nodes = is_new ? std::vector<node_progress>{} : conditions_to_keep(connection);
  for (const auto& step : std::span{migrations}.subspan(found)) {
    for (const char* part : step) connection.execute(part);
  }
  if (settings) write_store_row(connection, *settings);
  for (const node_progress& node : nodes) write_condition(connection, node);
  connection.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}",
                                 application_id, format_version));
  transaction.commit();
}

}  // namespace dovetail::storage

#include "storage/upgrade/opening/older_formats.hpp"

#include <fmt/format.h>

#include "config/networks.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/core/store_row.hpp"

namespace dovetail::storage {

bool had_format1(database& connection) {
  if (connection.format() == 1) return true;
  const store_row settings = read_store_row(connection);
  // Format 2 noted no work for a file without blocks, and its repairs forgot what it had noted.
  return settings.upgrade_work > 0 || settings.sealed_from > 1 ||
         (connection.format() == 2 &&
          connection.integer("SELECT 1 FROM node_chain WHERE unsealed_from NOTNULL"));
}

void excuse_missing_checksum(database& connection, std::string_view row) {
  if (!had_format1(connection)) connection.damaged(fmt::format("{} has lost its checksum", row));
}

node_condition assumed_condition(database& connection, const node_progress& progress) {
  node_condition condition;
  if (const auto tip = linked_block(connection, progress.node, progress.tip.height)) {
    condition.tip_time =
        connection.integer("SELECT timestamp FROM block WHERE internal_id = ?", *tip);
  }
  if (const network* builtin = config::find_network(read_network_name(connection, progress.node),
                                                    config::builtin_networks())) {
    condition.max_tip_age_hours = builtin->max_tip_age_hours;
  }
  return condition;
}

bool assumed_to_have_caught_up(database& connection, const node_progress& progress) {
  if (progress.heads_from < 0) return false;
  const std::chrono::hours age_max{progress.condition.max_tip_age_hours};
  if (age_max.count() == 0) return true;
  const auto age_when_saved = connection.integer(
      "SELECT strftime('%s', accepted_at) - timestamp FROM node_block CROSS JOIN block"
      " ON internal_id = block_internal_id WHERE node_internal_id = ?"
      " ORDER BY block_internal_id DESC LIMIT 1",
      progress.node);
  return age_when_saved && std::chrono::seconds{*age_when_saved} <= age_max;
}

}  // namespace dovetail::storage

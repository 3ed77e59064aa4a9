#pragma once

// What a reader must know to take a file of an older format as it is.

#include "messages/store_records.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Whether the file is of format 1, or ever was. Only such a file may have rows without checksums.
bool had_format1(database& connection);
/// For a row that has no checksum. Throws `fault::damaged`, naming `row`, unless format 1 may have
/// written it.
void excuse_missing_checksum(database& connection, std::string_view row);

/// For a node that has no stored condition, as much of it as the rest of the file tells.
node_condition assumed_condition(database& connection, const node_progress& progress);
/// Formats 1 and 2 do not record whether a node has caught up. It had if its highest saved block
/// was within the network's limit of age when it was saved.
bool assumed_to_have_caught_up(database& connection, const node_progress& progress);

}  // namespace dovetail::storage

#pragma once

namespace dovetail::storage {

class database;

/// Creates the tables in an empty file, or brings those of an older format up to date.
/// Refuses any other file without writing to it.
void create_or_migrate(database& connection, int key_bits);

}  // namespace dovetail::storage

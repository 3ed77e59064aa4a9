#pragma once

// Making, recognising and indexing the tables.

#include "storage/postgres/connection.hpp"

namespace dovetail::postgres {

inline constexpr std::int64_t schema_version = 2;
inline constexpr int oldest_server = 14;

/// Sets a new session up for the feed, in which names are those of `schema_name`.
void enter_schema(connection& server, const std::string& schema_name);
/// The version of Dovetail's tables there; 0 if it has none. Throws if that is a newer one.
std::int64_t version_in(connection& server, const std::string& schema_name);
inline bool has_schema(connection& server, const std::string& schema_name) {
  return version_in(server, schema_name) > 0;
}
/// Makes all of it or nothing, and refuses to if another's table has one of the names.
void create_schema(connection& server, const std::string& schema_name);

/// From version 1, in one transaction. It fails rather than make readers queue behind it.
void upgrade_schema(connection& server);

/// What `build_next_index` will do.
background_work next_index(connection& server);
/// False once there was none left to build, and the tables have become ready to follow.
bool build_next_index(connection& server);
/// Makes keys of the unique indexes of each table that nobody is reading, and returns whether none
/// was left to do. The feed follows without them, so it never waits for a reader.
bool declare_keys(connection& server);

}  // namespace dovetail::postgres

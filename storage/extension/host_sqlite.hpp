#pragma once

// Keeps sqlite3ext.h from turning the functions' names into macros.
#define SQLITE_CORE
#include <sqlite3ext.h>

/// Set when the extension is loaded.
inline const sqlite3_api_routines* host_sqlite = nullptr;

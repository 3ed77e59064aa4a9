#pragma once

// The loadable extension must call the SQLite of its host, through the table that the host gives
// it.
#ifdef DOVETAIL_EXTENSION
#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
#else
#include <sqlite3.h>
#endif

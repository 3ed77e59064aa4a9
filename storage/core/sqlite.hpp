#pragma once

// The loadable extension gives these functions its own definitions, which call its host's SQLite.
#include <sqlite3.h>

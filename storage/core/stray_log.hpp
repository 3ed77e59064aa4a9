#pragma once

#include <string>

namespace dovetail::storage {

/// Whether anyone holds an `fcntl` lock on the file, or that cannot be found out. It takes no lock.
bool may_be_locked(const std::string& file);

/// A user who may read a database but not write it creates SQLite's -wal and -shm files and leaves
/// them behind, and they then lock its owner out. This removes them if the log is empty and no
/// process has the database open, and returns whether it did.
///
/// The caller must have no connection to `file`, whose locks this would drop.
bool remove_stray_log(const std::string& file);

}  // namespace dovetail::storage

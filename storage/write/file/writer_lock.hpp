#pragma once

#include <filesystem>

namespace dovetail::storage {

/// The right to write a database: an flock on FILE-lock, which ends with the process however
/// that ends. It cannot be on the file itself, because closing any descriptor of that would
/// drop SQLite's own locks.
class writer_lock {
public:
  /// Throws `fault::locked` if it is taken.
  explicit writer_lock(const std::filesystem::path& database_file);
  writer_lock(const writer_lock&) = delete;
  writer_lock& operator=(const writer_lock&) = delete;
  ~writer_lock();

  /// Touches the lock file, which wakes every `change_watch`.
  void announce_commit() const;

private:
  std::string path_;
  int descriptor_ = -1;
};

}  // namespace dovetail::storage

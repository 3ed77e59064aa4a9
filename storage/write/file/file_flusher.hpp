#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Keeps the disk busy while a checkpoint copies pages, by syncing the file again and again from
/// a thread of its own. Left alone, the kernel would start writing only at the checkpoint's sync,
/// which the writer may be waiting for.
///
/// Nothing depends on it for safety, and it ignores errors: the checkpoint's sync meets them too.
class file_flusher {
public:
  explicit file_flusher(const std::filesystem::path& file);

  /// Syncs while `write` runs, and once more after it.
  void during(const std::function<void()>& write);

private:
  void set_writing(bool writing);
  void flush_until_stopped(const std::stop_token& stop);

  /// SQLite must open the file: closing any other descriptor of it would drop SQLite's locks.
  database connection_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool writing_ = false;
  bool unsynced_ = false;
  std::jthread thread_;
};

}  // namespace dovetail::storage

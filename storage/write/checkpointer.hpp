#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "storage/write/file_flusher.hpp"

namespace dovetail::storage {

/// Copies the write-ahead log into the file on a thread of its own, so that no commit waits for
/// the disk.
///
/// 1. Copying starts whenever the log has grown by an eighth of its limit.
/// 2. SQLite reuses the log only if all of it was copied before a write begins. So past the
///    limit the log is `full`, and the writer should pause until a pass has caught up.
/// 3. A reader's old snapshot stops the copy. Then writing goes on, with a warning each time the
///    log doubles.
class checkpointer {
public:
  /// `writing` is in WAL mode, and must outlive this.
  checkpointer(database& writing, std::int64_t limit_bytes);
  checkpointer(const checkpointer&) = delete;
  checkpointer& operator=(const checkpointer&) = delete;
  ~checkpointer();

  bool full() const;
  /// So far past the limit that even a caller that does no upkeep must wait.
  bool overfull() const;
  /// Returns early once the log is not full.
  void wait(std::chrono::milliseconds longest);

private:
  void committed(std::int64_t frames);
  void copy_until_stopped();
  /// Returns whether a reader held the copy back.
  bool copy_once();
  void warn_if_long();

  database& writing_;
  database copying_;
  file_flusher flusher_;
  std::int64_t page_bytes_;
  std::int64_t limit_frames_;
  bool failing_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t frames_ = 0;
  /// The length of the log when the last pass began.
  std::int64_t passed_ = 0;
  std::int64_t full_at_;
  std::int64_t warn_at_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace dovetail::storage

#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "storage/write/file/file_flusher.hpp"
#include "storage/write/writer.hpp"

namespace dovetail::storage {

/// Copies the write-ahead log into the file on a thread of its own, so that no commit waits for
/// the disk.
///
/// 1. Copying starts whenever the log has grown by an eighth of its limit.
/// 2. SQLite reuses the log only if all of it was copied before a write begins. So past the
///    limit the log is `full`, and the writer should pause until a pass has caught up.
/// 3. A reader's old snapshot stops the copy. This process's readers are made to leave a gap, at
///    the `reader_gate`. For other programs' writing goes on, with a warning each time the log
///    doubles.
/// 4. No pass begins on a log that is wholly copied. The writer may restart such a log at any
///    moment, and SQLite before 3.51.3 could then take new pages for copied ones. Only a pass
///    makes a log wholly copied, so one that has uncopied pages keeps them until the next pass.
class checkpointer {
public:
  /// `writing` is in WAL mode, and must outlive this.
  checkpointer(database& writing, const writer_options& options);
  checkpointer(const checkpointer&) = delete;
  checkpointer& operator=(const checkpointer&) = delete;
  ~checkpointer();

  /// Hold the result during each write transaction.
  std::unique_lock<std::mutex> begin_writing() { return std::unique_lock{writing_mutex_}; }

  void limit_to(std::int64_t log_bytes);
  bool full() const;
  /// So far past the limit that even a caller that does no upkeep must wait.
  bool overfull() const;
  /// Returns early once the log is not full.
  void wait(std::chrono::milliseconds longest);

private:
  void committed(std::int64_t frames);
  void copy_until_stopped();
  bool is_due() const;
  /// These two are called without the lock.
  void copy_between_readers();
  void copy_what_is_new();
  void warn_if_long();

  database& writing_;
  database copying_;
  file_flusher flusher_;
  std::int64_t page_bytes_;
  bool failing_ = false;
  std::shared_ptr<reader_gate> gate_;
  std::function<void()> before_pass_;
  std::mutex writing_mutex_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t limit_frames_;
  std::int64_t frames_ = 0;
  /// How many of them are in the file, and how often the log has started again.
  std::int64_t copied_ = 0;
  std::int64_t restarts_ = 0;
  /// The length of the log when the last pass began.
  std::int64_t passed_ = 0;
  std::int64_t full_at_;
  std::int64_t warn_at_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace dovetail::storage

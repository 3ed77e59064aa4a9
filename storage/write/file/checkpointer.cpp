#include "storage/write/file/checkpointer.hpp"

#include <spdlog/spdlog.h>

#include <utility>

#include "storage/core/sqlite.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t limit_frames_min = 8;

}  // namespace

checkpointer::checkpointer(database& writing, const writer_options& options)
    : writing_{writing},
      copying_{sqlite3_db_filename(writing.handle(), "main"), SQLITE_OPEN_READWRITE},
      flusher_{sqlite3_db_filename(writing.handle(), "main")},
      page_bytes_{copying_.integer("PRAGMA page_size").value_or(1)},
      gate_{options.readers},
      before_pass_{options.before_checkpoint},
      limit_frames_{std::max(options.log_bytes / page_bytes_, limit_frames_min)},
      full_at_{limit_frames_},
      warn_at_{2 * limit_frames_} {
  copying_.execute("PRAGMA synchronous = NORMAL; SELECT 1 FROM store");
  thread_ = std::thread{[this] { copy_until_stopped(); }};
  sqlite3_wal_hook(
      writing_.handle(),
      [](void* self, sqlite3*, const char*, int frames) {
        static_cast<checkpointer*>(self)->committed(frames);
        return SQLITE_OK;
      },
      this);
}

checkpointer::~checkpointer() {
  sqlite3_wal_hook(writing_.handle(), nullptr, nullptr);
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void checkpointer::committed(std::int64_t frames) {
  const std::lock_guard lock{mutex_};
  if (frames <= frames_) {
    ++restarts_;
    passed_ = copied_ = 0;
    full_at_ = limit_frames_;
    warn_at_ = 2 * limit_frames_;
  }
  frames_ = frames;
  if (is_due()) changed_.notify_all();
}

void checkpointer::limit_to(std::int64_t log_bytes) {
  const std::lock_guard lock{mutex_};
  const std::int64_t limit = std::max(log_bytes / page_bytes_, limit_frames_min);
  // Once the log has been full, the thread that copies it decides when it is full again.
  if (full_at_ == limit_frames_ && frames_ < full_at_) full_at_ = limit;
  limit_frames_ = limit;
  if (is_due()) changed_.notify_all();
}

bool checkpointer::is_due() const {
  return frames_ >= std::min(full_at_, passed_ + limit_frames_ / 8);
}

bool checkpointer::full() const {
  const std::lock_guard lock{mutex_};
  return frames_ >= full_at_;
}

bool checkpointer::overfull() const {
  const std::lock_guard lock{mutex_};
  return frames_ >= full_at_ + 2 * limit_frames_;
}

void checkpointer::wait(std::chrono::milliseconds longest) {
  std::unique_lock lock{mutex_};
  changed_.wait_for(lock, longest, [this] { return frames_ < full_at_; });
}

void checkpointer::copy_until_stopped() {
  std::unique_lock lock{mutex_};
  for (;;) {
    changed_.wait(lock, [this] { return stopping_ || is_due(); });
    if (stopping_) return;
    passed_ = frames_;
    const bool was_full = frames_ >= full_at_;
    const std::int64_t restarts = restarts_;
    lock.unlock();
    const bool gated = was_full && gate_ && gate_->is_used();
    gated ? copy_between_readers() : copy_what_is_new();
    lock.lock();
    // All that can be copied has been. If the log is not reused now, try again a little later.
    if (was_full && restarts == restarts_ && (gated || frames_ == passed_)) {
      full_at_ = frames_ + limit_frames_ / 4;
    }
    changed_.notify_all();
  }
}

// Once a pass has copied everything with no reader and no writer about, later readers take their
// pages from the file alone, and the next write starts the log again.
void checkpointer::copy_between_readers() {
  const auto is_urgent = [this] {
    const std::lock_guard lock{mutex_};
    return stopping_ || frames_ >= limit_frames_ + limit_frames_ / 2;
  };
  gate_->shut(reader_gate::reader::lasting, is_urgent);
  copy_what_is_new();
  gate_->shut(reader_gate::reader::brief, is_urgent);
  // Tips wait only for the last pass, which this one makes short.
  copy_what_is_new();
  const auto no_writer = begin_writing();
  copy_what_is_new();
  gate_->open();
}

void checkpointer::copy_what_is_new() {
  std::unique_lock lock{mutex_};
  if (frames_ <= copied_) return;
  const std::int64_t restarts = restarts_;
  lock.unlock();

  if (before_pass_) before_pass_();
  int logged = 0;
  int copied = 0;
  int code = SQLITE_OK;
  flusher_.during([&] {
    code = sqlite3_wal_checkpoint_v2(copying_.handle(), "main", SQLITE_CHECKPOINT_PASSIVE, &logged,
                                     &copied);
  });
  // Another program is copying the log just now.
  if ((code & 0xff) == SQLITE_BUSY) return;
  try {
    if (code != SQLITE_OK) copying_.fail(code);
    failing_ = false;
  } catch (const error& problem) {
    if (!std::exchange(failing_, true)) spdlog::warn("cannot empty the log: {}", problem.what());
    return;
  }

  lock.lock();
  if (restarts == restarts_) copied_ = copied;
  if (copied < logged) warn_if_long();
}

void checkpointer::warn_if_long() {
  if (frames_ < warn_at_) return;
  warn_at_ = 2 * frames_;
  spdlog::warn("{}-wal has grown to {} MB because a reader is holding a transaction open",
               writing_.name(), frames_ * page_bytes_ / 1'000'000);
}

}  // namespace dovetail::storage

#include "storage/write/file/file_flusher.hpp"

#include "storage/core/sqlite.hpp"

namespace dovetail::storage {
namespace {

/// Long enough for a few megabytes to gather.
constexpr std::chrono::milliseconds pause_before_sync{3};

}  // namespace

file_flusher::file_flusher(const std::filesystem::path& file)
    : connection_{file, SQLITE_OPEN_READWRITE},
      thread_{[this](const std::stop_token& stop) { flush_until_stopped(stop); }} {}

void file_flusher::during(const std::function<void()>& write) {
  set_writing(true);
  write();
  set_writing(false);
}

void file_flusher::set_writing(bool writing) {
  const std::lock_guard lock{mutex_};
  writing_ = writing;
  unsynced_ = true;
  changed_.notify_one();
}

void file_flusher::flush_until_stopped(const std::stop_token& stop) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection_.handle(), "main", SQLITE_FCNTL_FILE_POINTER, &file);
  std::unique_lock lock{mutex_};
  while (changed_.wait(lock, stop, [this] { return unsynced_; }) && !stop.stop_requested()) {
    changed_.wait_for(lock, stop, pause_before_sync, [this] { return !writing_; });
    unsynced_ = writing_;
    lock.unlock();
    file->pMethods->xSync(file, SQLITE_SYNC_NORMAL);
    lock.lock();
  }
}

}  // namespace dovetail::storage

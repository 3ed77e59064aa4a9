#include "tools/cli/terminal/error_stream.hpp"

#include <unistd.h>

#include <condition_variable>
#include <thread>

namespace dovetail::cli {

struct error_stream::queue {
  std::mutex mutex;
  std::condition_variable changed;
  /// Includes what is being written.
  std::string waiting;

  [[noreturn]] void write_forever() {
    std::unique_lock lock{mutex};
    while (true) {
      changed.wait(lock, [&] { return !waiting.empty(); });
      const std::string text = waiting;
      lock.unlock();
      const ssize_t written = ::write(STDERR_FILENO, text.data(), text.size());
      lock.lock();
      waiting.erase(0, written > 0 ? static_cast<std::size_t>(written) : text.size());
      changed.notify_all();
    }
  }
};

// Never joined, since its write may never return.
error_stream::error_stream() : queue_{std::make_shared<queue>()} {
  std::thread{[shared = queue_] { shared->write_forever(); }}.detach();
}

bool error_stream::write(const std::string& text) {
  const std::scoped_lock lock{queue_->mutex};
  if (queue_->waiting.size() >= waiting_bytes_max) return false;
  queue_->waiting += text;
  queue_->changed.notify_all();
  return true;
}

void error_stream::flush() {
  std::unique_lock lock{queue_->mutex};
  queue_->changed.wait_for(lock, std::chrono::seconds{1}, [&] { return queue_->waiting.empty(); });
}

}  // namespace dovetail::cli

#include "storage/core/change_watch.hpp"

#include <fmt/format.h>
#include <sys/inotify.h>
#include <unistd.h>

#include <array>

#include "storage/core/error.hpp"
#include "storage/core/stray_log.hpp"

namespace dovetail::storage {

change_watch::change_watch(const std::filesystem::path& database_file) {
  const auto real = std::filesystem::canonical(database_file);
  lock_ = real.string() + "-lock";
  descriptor_ = ::inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  // The folder is watched, because each run has a lock file of its own.
  if (descriptor_ >= 0 &&
      ::inotify_add_watch(descriptor_, real.parent_path().c_str(), IN_ATTRIB | IN_DELETE) >= 0) {
    return;
  }
  const std::string cause = errno == EMFILE || errno == ENOSPC
                                ? "the limits under fs.inotify, or ulimit -n, are reached"
                                : std::generic_category().message(errno);
  ::close(descriptor_);
  throw error{fault::other,
              fmt::format("cannot watch {} for changes: {}", database_file.string(), cause)};
}

change_watch::~change_watch() { ::close(descriptor_); }

bool change_watch::has_writer() const { return may_be_locked(lock_); }

bool change_watch::take_news() {
  bool committed = false;
  alignas(inotify_event) std::array<char, 4096> events;
  for (ssize_t size = 0; (size = ::read(descriptor_, events.data(), events.size())) > 0;) {
    for (const char* at = events.data(); at < events.data() + size;) {
      const auto* event = reinterpret_cast<const inotify_event*>(at);
      committed |=
          (event->mask & IN_Q_OVERFLOW) != 0 || (event->len > 0 && event->name == lock_.filename());
      at += sizeof(inotify_event) + event->len;
    }
  }
  return committed;
}

}  // namespace dovetail::storage

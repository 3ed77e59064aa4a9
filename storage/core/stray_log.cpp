#include "storage/core/stray_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace dovetail::storage {

bool may_be_locked(const std::string& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return errno != ENOENT;
  struct flock any {};
  any.l_type = F_WRLCK;
  const bool unlocked = ::fcntl(descriptor, F_OFD_GETLK, &any) == 0 && any.l_type == F_UNLCK;
  ::close(descriptor);
  return !unlocked;
}

bool remove_stray_log(const std::string& file) {
  std::error_code problem;
  const auto log_bytes = std::filesystem::file_size(file + "-wal", problem);
  // Every connection to a database with a log holds a lock on it.
  if ((!problem && log_bytes > 0) || may_be_locked(file)) return false;
  std::filesystem::remove(file + "-wal", problem);
  if (!problem) std::filesystem::remove(file + "-shm", problem);
  return !problem;
}

}  // namespace dovetail::storage

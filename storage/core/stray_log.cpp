#include "storage/core/stray_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

namespace dovetail::storage {
namespace {

/// Every connection to a database with a log holds a lock on it.
bool is_in_use(const std::string& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return true;
  struct flock any {};
  any.l_type = F_WRLCK;
  const bool unlocked = ::fcntl(descriptor, F_OFD_GETLK, &any) == 0 && any.l_type == F_UNLCK;
  ::close(descriptor);
  return !unlocked;
}

}  // namespace

bool remove_stray_log(const std::string& file) {
  std::error_code problem;
  const auto log_bytes = std::filesystem::file_size(file + "-wal", problem);
  if ((!problem && log_bytes > 0) || is_in_use(file)) return false;
  std::filesystem::remove(file + "-wal", problem);
  if (!problem) std::filesystem::remove(file + "-shm", problem);
  return !problem;
}

}  // namespace dovetail::storage

#include "storage/write/file/writer_lock.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "storage/core/error.hpp"

namespace dovetail::storage {
namespace {

error lock_error(const std::filesystem::path& file, int cause) {
  if (cause == EWOULDBLOCK) {
    return {fault::locked,
            fmt::format("another Dovetail is already writing to {}: stop it", file.string())};
  }
  return {
      cause == ENOSPC || cause == EDQUOT ? fault::disk_full : fault::other,
      fmt::format("cannot write to {}: {}", file.string(), std::generic_category().message(cause))};
}

}  // namespace

writer_lock::writer_lock(const std::filesystem::path& database_file) {
  std::error_code problem;
  if (std::filesystem::is_directory(database_file, problem))
    throw lock_error(database_file, EISDIR);
  path_ = std::filesystem::weakly_canonical(std::filesystem::absolute(database_file), problem)
              .string() +
          "-lock";
  if (problem) throw lock_error(database_file, problem.value());
  for (;;) {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (descriptor_ < 0) {
      // The database itself may be writable, and only its folder or an old lock file not.
      const bool lock_is_the_cause = errno == EACCES || errno == EPERM;
      throw lock_error(lock_is_the_cause ? std::filesystem::path{path_} : database_file, errno);
    }
    struct stat held {};
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) != 0 || ::fstat(descriptor_, &held) != 0) {
      const int cause = errno;
      ::close(descriptor_);
      throw lock_error(database_file, cause);
    }
    if (held.st_nlink > 0) {
      // Unlike an flock, this kind of lock can be seen without being taken: see `change_watch`.
      struct flock sign {};
      sign.l_type = F_WRLCK;
      ::fcntl(descriptor_, F_OFD_SETLK, &sign);
      return;
    }
    // Its last holder removed it after it was opened here.
    ::close(descriptor_);
  }
}

void writer_lock::announce_commit() const { ::futimens(descriptor_, nullptr); }

writer_lock::~writer_lock() {
  ::unlink(path_.c_str());
  ::close(descriptor_);
}

}  // namespace dovetail::storage

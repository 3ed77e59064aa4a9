#include "storage/maintenance/new_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "storage/core/error.hpp"

namespace dovetail::storage {
namespace {

void wait_for_disk(const std::filesystem::path& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int cause = descriptor >= 0 && ::fsync(descriptor) == 0 ? 0 : errno;
  if (descriptor >= 0) ::close(descriptor);
  if (cause != 0) {
    throw std::system_error{cause, std::generic_category(), "cannot write to " + path.string()};
  }
}

}  // namespace

new_file::new_file(const std::filesystem::path& target, const std::filesystem::path& source)
    : target_{target}, partial_{target.string() + "-partial"} {
  require_free_name();
  if (std::error_code absent; equivalent(partial_, source, absent)) {
    throw error{fault::conflict,
                fmt::format("{} would be written over: name another new file", source.string())};
  }
  only_writer_.emplace(target);
  remove_partial();
}

new_file::~new_file() { remove_partial(); }

void new_file::require_free_name() const {
  // A log left by another database would be applied to a new one.
  for (const char* suffix : {"", "-wal"}) {
    const std::string path = target_.string() + suffix;
    if (exists(std::filesystem::symlink_status(path))) {
      throw error{fault::conflict,
                  fmt::format("{} already exists: name a new file, or remove that one", path)};
    }
  }
}

void new_file::remove_partial() const {
  for (const char* suffix : {"", "-wal", "-shm"}) ::unlink((partial_.string() + suffix).c_str());
}

std::int64_t new_file::publish() {
  wait_for_disk(partial_);
  // Writing may have taken hours.
  require_free_name();
  std::filesystem::rename(partial_, target_);
  wait_for_disk(std::filesystem::absolute(target_).parent_path());
  return static_cast<std::int64_t>(std::filesystem::file_size(target_));
}

}  // namespace dovetail::storage

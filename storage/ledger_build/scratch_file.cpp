#include "storage/ledger_build/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "storage/core/error.hpp"

namespace dovetail::ledger {

scratch_file::scratch_file(const scratch_place& place, const std::string& name)
    : path_{place.folder.empty() ? place.folder : place.folder / name},
      has_name_{place.is_resumable()} {
  std::error_code absent;
  if (has_name_ && exists(path_, absent)) size_ = file_size(path_);
}

scratch_file::~scratch_file() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

int scratch_file::descriptor() {
  if (descriptor_ >= 0) return descriptor_;
  if (has_name_) {
    descriptor_ = ::open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  } else {
    std::string name = path_.string() + "-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ >= 0) ::unlink(name.c_str());
  }
  if (descriptor_ < 0) fail();
  return descriptor_;
}

void scratch_file::close() {
  if (has_name_ && descriptor_ >= 0) ::close(std::exchange(descriptor_, -1));
}

void scratch_file::fail() const {
  const int cause = errno;
  const bool is_full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw storage::error{
      is_full ? storage::fault::disk_full : storage::fault::other,
      fmt::format(
          "cannot use the temporary file {}: {}. `temporary` under [disk] names another folder",
          path_.string(), std::generic_category().message(cause))};
}

void scratch_file::append(byte_view data) {
  if (path_.empty()) {
    memory_.insert(memory_.end(), data.data(), data.data() + data.size());
    size_ = memory_.size();
    return;
  }
  while (!data.empty()) {
    const auto written =
        ::pwrite(descriptor(), data.data(), data.size(), static_cast<off_t>(size_));
    if (written < 0) fail();
    size_ += written;
    data = data.subspan(written);
  }
}

void scratch_file::read(std::uint64_t position, std::span<std::uint8_t> into) {
  if (position + into.size() > size_) throw scratch_lost{"a temporary file is too short"};
  if (path_.empty()) {
    std::memcpy(into.data(), memory_.data() + position, into.size());
    return;
  }
  const auto taken = ::pread(descriptor(), into.data(), into.size(), static_cast<off_t>(position));
  if (taken < 0) fail();
  if (taken < std::ssize(into)) throw scratch_lost{"a temporary file is too short"};
}

void scratch_file::cut_to(std::uint64_t size) {
  if (size > size_) throw scratch_lost{"a temporary file is too short"};
  if (std::exchange(size_, size) == size) return;
  if (path_.empty()) {
    memory_.resize(size);
    memory_.shrink_to_fit();
  } else if (size == 0 && has_name_) {
    close();
    if (::unlink(path_.c_str()) != 0 && errno != ENOENT) fail();
  } else if (::ftruncate(descriptor(), static_cast<off_t>(size)) != 0) {
    fail();
  }
}

}  // namespace dovetail::ledger

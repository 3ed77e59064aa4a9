#include "storage/sql/spill_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <system_error>

#include "messages/figures.hpp"
#include "storage/core/disk_space.hpp"
#include "storage/core/error.hpp"

namespace dovetail::query {
namespace {

struct chunk_header {
  std::int64_t previous;
  std::size_t used;
};

}  // namespace

std::filesystem::path spill_file::temporary_folder() {
  for (const char* name : {"SQLITE_TMPDIR", "TMPDIR"}) {
    if (const char* folder = std::getenv(name); folder != nullptr && *folder != 0) return folder;
  }
  return "/var/tmp";
}

spill_file::~spill_file() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

void spill_file::require_room(std::int64_t size) const {
  const std::int64_t spare = storage::measure_disk(folder_, {}).spare_bytes();
  if (spare > size) return;
  throw storage::error{
      storage::fault::disk_full,
      fmt::format("{} has {} to spare, and about {} are needed", folder_.string(),
                  size_in_words(std::max<std::int64_t>(spare, 0)), size_in_words(size))};
}

void spill_file::fail() const {
  const int cause = errno;
  throw storage::error{storage::fault::disk_full,
                       fmt::format("a temporary file in {} cannot be used: {}", folder_.string(),
                                   std::generic_category().message(cause))};
}

std::int64_t spill_file::free_position() {
  constexpr std::int64_t chunks_between_checks = 4096;
  if (!freed_.empty()) {
    const std::int64_t position = freed_.back();
    freed_.pop_back();
    return position;
  }
  if (descriptor_ < 0) {
    std::string name = folder_ / "dovetail-XXXXXX";
    descriptor_ = ::mkostemp(name.data(), O_CLOEXEC);
    if (descriptor_ < 0) fail();
    ::unlink(name.c_str());
  }
  const auto chunk = static_cast<std::int64_t>(chunk_bytes_);
  size_ += chunk;
  if (size_ % (chunks_between_checks * chunk) == 0) require_room(chunks_between_checks * chunk);
  return size_ - chunk;
}

void spill_file::start_chunk(list& target) {
  if (!target.newest_.empty()) {
    const chunk_header header{target.last_, target.used_};
    std::memcpy(target.newest_.data(), &header, sizeof header);
    target.last_ = free_position();
    // A short write sets no cause, and comes from a full disk.
    errno = ENOSPC;
    if (::pwrite(descriptor_, target.newest_.data(), chunk_bytes_, target.last_) !=
        std::ssize(target.newest_)) {
      fail();
    }
  }
  target.newest_.resize(chunk_bytes_);
  target.used_ = sizeof(chunk_header);
}

void spill_file::each_chunk(const list& source, const visitor& visit, bool frees) {
  // This many are enough for the lists that are being written meanwhile.
  constexpr std::size_t freed_max = 1 << 20;
  if (source.newest_.empty()) return;
  visit(byte_view{source.newest_}.first(source.used_).subspan(sizeof(chunk_header)));
  bytes chunk;
  for (chunk_header header{source.last_, 0}; header.previous >= 0;) {
    chunk.resize(chunk_bytes_);
    errno = EIO;
    if (::pread(descriptor_, chunk.data(), chunk.size(), header.previous) != std::ssize(chunk))
      fail();
    if (frees && freed_.size() < freed_max) freed_.push_back(header.previous);
    std::memcpy(&header, chunk.data(), sizeof header);
    visit(byte_view{chunk}.first(header.used).subspan(sizeof header));
  }
}

void spill_file::drain(list& source, const visitor& visit) {
  each_chunk(source, visit, true);
  source = {};
}

}  // namespace dovetail::query

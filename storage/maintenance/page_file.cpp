// The log's format is in https://sqlite.org/fileformat2.html.

#include "storage/maintenance/page_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cerrno>
#include <system_error>

#include "storage/core/error.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t log_header_bytes = 32;
constexpr std::int64_t frame_header_bytes = 24;

/// Runs through the log's header and all its frames.
class log_checksum {
public:
  explicit log_checksum(bool is_big_endian) : is_big_endian_{is_big_endian} {}

  void add(byte_view data) {
    for (std::size_t at = 0; at < data.size(); at += 8) {
      first_ += word(&data[at]) + second_;
      second_ += word(&data[at + 4]) + first_;
    }
  }
  bool equals(byte_view stored) const {
    return boost::endian::load_big_u64(stored.data()) == (std::uint64_t{first_} << 32 | second_);
  }

private:
  std::uint32_t word(const std::uint8_t* at) const {
    return is_big_endian_ ? boost::endian::load_big_u32(at) : boost::endian::load_little_u32(at);
  }

  bool is_big_endian_;
  std::uint32_t first_ = 0;
  std::uint32_t second_ = 0;
};

}  // namespace

page_file::source::source(const std::filesystem::path& path)
    : descriptor_{::open(path.c_str(), O_RDONLY | O_CLOEXEC)} {
  if (descriptor_ >= 0 || errno == ENOENT) return;
  throw error{fault::other, fmt::format("cannot read {}: {}", path.string(),
                                        std::generic_category().message(errno))};
}

page_file::source::~source() {
  if (descriptor_ >= 0) ::close(descriptor_);
}

std::int64_t page_file::source::size() const {
  return descriptor_ < 0 ? 0 : ::lseek(descriptor_, 0, SEEK_END);
}

bytes page_file::source::read(std::int64_t start, std::int64_t size) const {
  constexpr std::int64_t sector_bytes = 4096;
  bytes data(size);
  for (std::int64_t done = 0; done < size;) {
    const auto count = ::pread(descriptor_, &data[done], size - done, start + done);
    if (count == 0) break;
    done += count > 0 ? count : sector_bytes - (start + done) % sector_bytes;
  }
  return data;
}

page_file::page_file(const std::filesystem::path& file, std::size_t page_bytes)
    : page_bytes_{static_cast<std::int64_t>(page_bytes)},
      file_{file},
      log_{std::filesystem::weakly_canonical(file).concat("-wal")},
      highest_page_{(file_.size() + page_bytes_ - 1) / page_bytes_} {
  read_log();
}

std::int64_t page_file::frame_start(std::int64_t frame) const {
  return log_header_bytes + frame * (frame_header_bytes + page_bytes_);
}

void page_file::read_log() {
  using boost::endian::load_big_u32;
  frames_ = (log_.size() - log_header_bytes) / (frame_header_bytes + page_bytes_);
  if (frames_ == 0) return;
  const bytes start = log_.read(0, log_header_bytes);
  const byte_view header{start};
  log_checksum sum{load_big_u32(header.data()) % 2 == 1};
  sum.add(header.first(24));
  if (!sum.equals(header.subspan(24))) return;
  std::map<std::int64_t, std::int64_t> uncommitted;
  for (std::int64_t frame = 0; frame < frames_; ++frame) {
    const bytes whole = log_.read(frame_start(frame), frame_header_bytes + page_bytes_);
    const byte_view data{whole};
    sum.add(data.first(8));
    sum.add(data.subspan(frame_header_bytes));
    const bool has_salt = std::ranges::equal(data.subspan(8, 8), header.subspan(16, 8));
    if (!has_salt || !sum.equals(data.subspan(16))) return;
    uncommitted[load_big_u32(data.data())] = frame;
    const std::int64_t pages_after_commit = load_big_u32(&data[4]);
    if (pages_after_commit == 0) continue;
    for (const auto& [page, latest] : uncommitted) frame_of_page_[page] = latest;
    uncommitted.clear();
    committed_frames_ = frame + 1;
    highest_page_ = std::max(highest_page_, pages_after_commit);
  }
}

bytes page_file::read(std::int64_t page) const {
  if (page == 0) return bytes(page_bytes_);
  const auto logged = frame_of_page_.find(page);
  if (page > 0 && logged == frame_of_page_.end()) {
    return file_.read((page - 1) * page_bytes_, page_bytes_);
  }
  const std::int64_t frame = page < 0 ? frames_ + page : logged->second;
  return log_.read(frame_start(frame) + frame_header_bytes, page_bytes_);
}

}  // namespace dovetail::storage

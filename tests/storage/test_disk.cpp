#include "test_disk.hpp"

#include <sqlite3.h>

#include <fstream>
#include <map>

namespace dovetail::test {
namespace {

constexpr std::size_t sector_bytes = 4096;

test_disk* current_disk = nullptr;
sqlite3_vfs* real_vfs = nullptr;
sqlite3_vfs watching_vfs;

/// Lies after the real VFS's own file object, whose methods are replaced by a changed copy.
struct watched_file {
  sqlite3_io_methods methods;
  const sqlite3_io_methods* real;
  const char* path;
};

watched_file& watched(sqlite3_file* file) {
  return *reinterpret_cast<watched_file*>(reinterpret_cast<char*>(file) + real_vfs->szOsFile);
}

std::string base_name(const char* path) { return std::filesystem::path{path}.filename(); }

int watched_write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const watched_file& self = watched(file);
  sqlite3_int64 length = 0;
  self.real->xFileSize(file, &length);
  const auto* start = static_cast<const std::uint8_t*>(data);
  const int code = current_disk->admit(
      {test_disk::action::write, base_name(self.path), offset, {start, start + size}},
      offset + size > length);
  // A failed write may have got part of the way.
  const int written = self.real->xWrite(file, data, code == SQLITE_OK ? size : size / 2, offset);
  return code == SQLITE_OK ? written : code;
}

int watched_truncate(sqlite3_file* file, sqlite3_int64 size) {
  const int code = current_disk->admit(
      {test_disk::action::truncate, base_name(watched(file).path), size}, false);
  return code == SQLITE_OK ? watched(file).real->xTruncate(file, size) : code;
}

int watched_sync(sqlite3_file* file, int) {
  return current_disk->admit({test_disk::action::sync, base_name(watched(file).path)}, false);
}

int watched_open(sqlite3_vfs*, const char* path, sqlite3_file* file, int flags, int* out_flags) {
  const int code = real_vfs->xOpen(real_vfs, path, file, flags, out_flags);
  if (code != SQLITE_OK || path == nullptr) return code;
  watched_file& self = watched(file) = {*file->pMethods, file->pMethods, path};
  self.methods.xWrite = watched_write;
  self.methods.xTruncate = watched_truncate;
  self.methods.xSync = watched_sync;
  file->pMethods = &self.methods;
  return code;
}

int watched_delete(sqlite3_vfs*, const char* path, int) {
  const int code = current_disk->admit({test_disk::action::remove, base_name(path)}, false);
  return code == SQLITE_OK ? real_vfs->xDelete(real_vfs, path, 0) : code;
}

void write_sectors(std::string& image, const test_disk::operation& write,
                   const std::function<bool()>& survives) {
  for (std::size_t done = 0; done < write.data.size();) {
    const std::size_t at = write.offset + done;
    const std::size_t size = std::min(sector_bytes - at % sector_bytes, write.data.size() - done);
    if (survives()) {
      image.resize(std::max(image.size(), at + size));
      std::copy_n(write.data.data() + done, size,
                  reinterpret_cast<std::uint8_t*>(image.data()) + at);
    }
    done += size;
  }
}

}  // namespace

test_disk::test_disk() {
  current_disk = this;
  real_vfs = sqlite3_vfs_find(nullptr);
  watching_vfs = *real_vfs;
  watching_vfs.zName = "test_disk";
  watching_vfs.szOsFile += sizeof(watched_file);
  watching_vfs.xOpen = watched_open;
  watching_vfs.xDelete = watched_delete;
  sqlite3_vfs_register(&watching_vfs, 1);
}

test_disk::~test_disk() {
  sqlite3_vfs_unregister(&watching_vfs);
  sqlite3_vfs_register(real_vfs, 1);
}

void test_disk::restart(fault_rule rule) {
  const std::lock_guard lock{mutex_};
  rule_ = std::move(rule);
  operations_.clear();
}

std::vector<test_disk::operation> test_disk::operations() {
  const std::lock_guard lock{mutex_};
  return operations_;
}

int test_disk::admit(operation attempt, bool grows) {
  const std::lock_guard lock{mutex_};
  operations_.push_back(std::move(attempt));
  return rule_ ? rule_(operations_.size() - 1, grows) : SQLITE_OK;
}

void test_disk::cut_power(std::span<const operation> done, double survival, std::mt19937_64& random,
                          const std::filesystem::path& folder) {
  std::map<std::string, const operation*> last_sync;
  for (const operation& each : done) {
    if (each.what == action::sync) last_sync[each.file] = &each;
  }
  std::map<std::string, std::string> images;
  for (const operation& each : done) {
    const bool synced = last_sync.contains(each.file) && &each < last_sync[each.file];
    const auto survives = [&] { return synced || std::bernoulli_distribution{survival}(random); };
    if (each.what == action::write) write_sectors(images[each.file], each, survives);
    if (each.what == action::truncate && survives()) images[each.file].resize(each.offset);
    if (each.what == action::remove) images.erase(each.file);
  }
  for (const auto& [name, image] : images) std::ofstream{folder / name, std::ios::binary} << image;
}

}  // namespace dovetail::test

#pragma once

#include "storage/write/file/checkpointer.hpp"
#include "storage/write/file/writer_lock.hpp"
#include "storage/write/writer.hpp"

namespace dovetail::storage {

/// A store that is locked, created or migrated, and set up for writing.
class writable_file {
public:
  writable_file(const std::filesystem::path& file, const writer_options& options);
  ~writable_file();

  database& connection() { return connection_; }
  /// Null for a store in memory.
  checkpointer* log() const { return log_.get(); }

  /// Throws `fault::replaced` if what is written would no longer be found under the file's name.
  void check_in_place();
  void announce_commit() const;
  /// As in `writer`.
  std::optional<disk_room> check_disk();

private:
  /// Tells a file from another of the same name.
  struct identity {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::int64_t size = -1;

    static identity of(const std::string& path);
    bool is(const identity& other) const { return device == other.device && inode == other.inode; }
  };

  /// Null if nothing has happened to it.
  const char* what_befell_it();

  std::unique_ptr<writer_lock> lock_;
  database connection_;
  std::unique_ptr<checkpointer> log_;
  std::string path_;
  std::optional<std::int64_t> reserve_bytes_;
  std::optional<disk_room> fixed_room_;
  std::int64_t log_bytes_max_;
  identity file_;
  identity log_file_;
};

}  // namespace dovetail::storage

#pragma once

#include <filesystem>
#include <functional>

#include "messages/chain/bytes.hpp"

namespace dovetail::query {

/// Lists of records that outgrow memory. Each list keeps its newest chunk in memory, and the others
/// in one file, which has no name and is made only when a chunk fills. Failures are
/// `storage::error`s.
class spill_file {
public:
  class list {
    friend spill_file;
    bytes newest_;
    std::size_t used_ = 0;
    /// Where its last full chunk is in the file. Each chunk names the one before it.
    std::int64_t last_ = -1;
  };
  /// Takes some whole records, which are valid during the call. It may add to other lists.
  using visitor = std::function<void(byte_view)>;

  explicit spill_file(std::size_t chunk_bytes) : chunk_bytes_{chunk_bytes} {}
  spill_file(const spill_file&) = delete;
  spill_file& operator=(const spill_file&) = delete;
  ~spill_file();

  /// Throws `fault::disk_full` unless the folder has this much beyond its disk's reserve, which a
  /// running indexer may need.
  void require_room(std::int64_t size) const;

  /// Where to write a new record.
  std::uint8_t* extend(list& target, std::size_t size) {
    if (target.used_ + size > target.newest_.size()) start_chunk(target);
    target.used_ += size;
    return target.newest_.data() + target.used_ - size;
  }
  /// Visits all its records, in no order.
  void read(const list& source, const visitor& visit) { each_chunk(source, visit, false); }
  /// The same, and empties it, so that other lists can have its room.
  void drain(list& source, const visitor& visit);

private:
  void start_chunk(list& target);
  std::int64_t free_position();
  void each_chunk(const list& source, const visitor& visit, bool frees);
  [[noreturn]] void fail() const;
  /// The folder that SQLite's own sorts and temporary tables use.
  static std::filesystem::path temporary_folder();

  std::size_t chunk_bytes_;
  std::filesystem::path folder_ = temporary_folder();
  int descriptor_ = -1;
  std::int64_t size_ = 0;
  std::vector<std::int64_t> freed_;
};

}  // namespace dovetail::query

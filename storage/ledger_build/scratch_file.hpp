#pragma once

#include <filesystem>

#include "messages/chain/bytes.hpp"

namespace dovetail::ledger {

/// Scratch files are never synced, so a power cut may leave them short or wrong.
class scratch_lost : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Where a pass keeps what does not fit in memory.
struct scratch_place {
  /// With none, it is all kept in memory after all.
  std::filesystem::path folder;
  /// Files without names cannot be taken up after a restart, but they end with the process.
  bool has_names = true;

  bool is_resumable() const { return !folder.empty() && has_names; }
};

/// Bytes that are appended and read back. Other failures are `storage::error`s.
class scratch_file {
public:
  /// Keeps what a file of that name holds. A file exists only while it holds something.
  scratch_file(const scratch_place& place, const std::string& name);
  scratch_file(const scratch_file&) = delete;
  scratch_file& operator=(const scratch_file&) = delete;
  ~scratch_file();

  std::uint64_t size() const { return size_; }
  void append(byte_view data);
  /// Fills `into`, or throws `scratch_lost`.
  void read(std::uint64_t position, std::span<std::uint8_t> into);
  void cut_to(std::uint64_t size);
  /// Frees the descriptor of a file that has a name, until it is next used.
  void close();

private:
  int descriptor();
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  bool has_name_;
  int descriptor_ = -1;
  bytes memory_;
  std::uint64_t size_ = 0;
};

}  // namespace dovetail::ledger

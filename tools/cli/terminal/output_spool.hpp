#pragma once

#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>

namespace dovetail::cli {

/// Holds what standard output is not ready for, first in memory and then in a temporary file. So a
/// query runs to its end, and lets go of its snapshot, however slowly its rows are read.
class output_spool {
public:
  static constexpr std::size_t memory_bytes_max = 8'000'000;
  /// Past this it waits for the reader, but only for one that reads on.
  static constexpr std::int64_t file_bytes_max = 1'000'000'000;
  static constexpr int patience_ms = 10'000;

  void add(std::string_view text);
  /// Sends what can be sent without waiting.
  void offer();
  /// Sends everything, however long that takes.
  void finish();

private:
  bool is_empty() const { return file_sent_ == file_size_ && newest_sent_ == newest_.size(); }
  /// False if the output took nothing for that long. A negative time never runs out.
  bool send_all(int wait_ms);
  void send_piece();
  bool move_to_file();

  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::int64_t file_size_ = 0;
  std::int64_t file_sent_ = 0;
  /// Follows what is in the file.
  std::string newest_;
  std::size_t newest_sent_ = 0;
  std::size_t unoffered_ = 0;
};

}  // namespace dovetail::cli

#pragma once

#include <filesystem>
#include <map>

#include "messages/chain/bytes.hpp"

namespace dovetail::storage {

/// The pages of an SQLite file and its log, read without SQLite. That would refuse a damaged file,
/// and would write the log into it.
///
/// Pages from 1 up are the file's, as of the log's last sound commit. Those from -1 down are the
/// frames of the log after that, which no page leads to, though they may hold sound rows.
class page_file {
public:
  /// Throws `error` if the file cannot be opened.
  page_file(const std::filesystem::path& file, std::size_t page_bytes);

  std::int64_t lowest_page() const { return committed_frames_ - frames_; }
  std::int64_t highest_page() const { return highest_page_; }
  /// What is beyond the end of the file, or on a bad sector, is read as zeros.
  bytes read(std::int64_t page) const;

private:
  /// Empty if there is no such file.
  class source {
  public:
    explicit source(const std::filesystem::path& path);
    source(const source&) = delete;
    source& operator=(const source&) = delete;
    ~source();

    std::int64_t size() const;
    bytes read(std::int64_t start, std::int64_t size) const;

  private:
    int descriptor_;
  };

  void read_log();
  std::int64_t frame_start(std::int64_t frame) const;

  std::int64_t page_bytes_;
  source file_;
  source log_;
  std::int64_t highest_page_;
  std::int64_t frames_ = 0;
  std::int64_t committed_frames_ = 0;
  std::map<std::int64_t, std::int64_t> frame_of_page_;
};

}  // namespace dovetail::storage

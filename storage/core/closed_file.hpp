#pragma once

#include <chrono>
#include <filesystem>

namespace dovetail::storage {

/// A store that no program has open, in a folder that this one cannot write to, as on a read-only
/// mount. SQLite cannot create its -wal and -shm files there, so it is told that the file never
/// changes. But a writer elsewhere may open it, unaware of this reader, and this class notices
/// that.
class closed_file {
public:
  static bool applies_to(const std::filesystem::path& file);

  explicit closed_file(const std::filesystem::path& file);

  /// What to open, with `SQLITE_OPEN_URI`.
  std::string uri() const;
  /// Throws `fault::replaced` if a writer has come. Call it after reading, and before using what
  /// was read.
  void check_unchanged();

private:
  std::filesystem::path file_;
  std::filesystem::file_time_type modified_;
  std::chrono::steady_clock::time_point next_check_;
};

}  // namespace dovetail::storage

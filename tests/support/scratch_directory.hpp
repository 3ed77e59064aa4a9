#pragma once

#include <filesystem>
#include <string_view>

namespace dovetail::test {

/// A new, empty directory that is removed with all it holds. Its path is short enough for a Unix
/// socket.
class scratch_directory {
public:
  scratch_directory();
  ~scratch_directory();
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path_ / name; }
  /// Creates or replaces a file, and returns its path.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const;

private:
  std::filesystem::path path_;
};

}  // namespace dovetail::test

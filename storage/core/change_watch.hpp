#pragma once

#include <filesystem>

namespace dovetail::storage {

/// Lets a reader in another process sleep until the writer has committed.
///
/// It watches the writer's lock file, which is touched after each commit. A write to the log would
/// be too early a sign, since it comes before the commit can be seen.
class change_watch {
public:
  /// Throws `error`.
  explicit change_watch(const std::filesystem::path& database_file);
  change_watch(const change_watch&) = delete;
  change_watch& operator=(const change_watch&) = delete;
  ~change_watch();

  /// Readable, to `poll`, when `take_news` has something to look at.
  int descriptor() const { return descriptor_; }
  /// Whether there has been a commit since the last call.
  bool take_news();
  /// Whether a Dovetail has the database open for writing now.
  bool has_writer() const;

private:
  std::filesystem::path lock_;
  int descriptor_;
};

}  // namespace dovetail::storage

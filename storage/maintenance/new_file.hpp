#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "storage/write/file/writer_lock.hpp"

namespace dovetail::storage {

/// A file that is written as NAME-partial, and gets its name only once it is whole and on the
/// disk. It never takes the place of another.
class new_file {
public:
  /// Throws `fault::conflict` if the name is taken. `source` is the store that it is made from.
  new_file(const std::filesystem::path& target, const std::filesystem::path& source);
  /// Removes what was written, unless it was published.
  ~new_file();

  const std::filesystem::path& partial() const { return partial_; }
  /// Call it once the partial file is closed. Returns its size.
  std::int64_t publish();

private:
  void require_free_name() const;
  void remove_partial() const;

  std::filesystem::path target_;
  std::filesystem::path partial_;
  std::optional<writer_lock> only_writer_;
};

}  // namespace dovetail::storage

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace dovetail::config {

struct disk_settings {
  /// Unset, it is 1,000 MB or a twentieth of the disk, whichever is less.
  std::optional<std::int64_t> reserve_bytes;
  /// Empty for the store's own folder.
  std::filesystem::path temporary;
};

}  // namespace dovetail::config

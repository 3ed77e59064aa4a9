#pragma once

#include <filesystem>

namespace dovetail::bench {

/// A copy with its index merged as `dovetail run` merges it once blocks stop pouring in.
/// `--until-synced` exits before that.
std::filesystem::path settled_copy(const std::filesystem::path& synced,
                                   const std::filesystem::path& directory);

}  // namespace dovetail::bench

#pragma once

#include <filesystem>

#include "storage/maintenance/damage.hpp"

namespace dovetail::storage {

/// Copies one snapshot of `source`, which a sync may be writing, and returns the copy's size.
/// `target` must not exist, and appears only once it is whole and on the disk.
std::int64_t backup(const std::filesystem::path& source, const std::filesystem::path& target,
                    const progress_callback& progress = {});

}  // namespace dovetail::storage

#pragma once

#include <filesystem>

#include "config/disk_settings.hpp"
#include "storage/maintenance/damage.hpp"

namespace dovetail::storage {

/// Saves every block of `source` that still checks into a new store, with the nodes, their chains
/// and history, and the webhooks. It only reads `source`, and needs none of SQLite's structure in
/// it to be sound. `target` is a `new_file`. Throws `fault::foreign` if no block can be saved.
rescue_outcome salvage(const std::filesystem::path& source, const std::filesystem::path& target,
                       const progress_callback& progress = {},
                       const config::disk_settings& disk = {});

}  // namespace dovetail::storage

#pragma once

#include <filesystem>

#include "config/disk_settings.hpp"
#include "storage/maintenance/damage.hpp"

namespace dovetail::storage {

/// Checks everything stored against the raw bytes, in one snapshot, so a sync may go on.
damage_report verify(database& connection, const progress_callback& progress = {},
                     const config::disk_settings& disk = {});
damage_report verify(const std::filesystem::path& file, const progress_callback& progress = {},
                     const config::disk_settings& disk = {});

/// Verifies, then mends what is damaged in one transaction, unless it is `beyond_repair`. It
/// deletes no block whose own bytes are sound. It needs the writer's lock.
damage_report repair(const std::filesystem::path& file, const progress_callback& progress = {},
                     const config::disk_settings& disk = {});

}  // namespace dovetail::storage

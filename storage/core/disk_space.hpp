#pragma once

// The room on the disks that a store and its temporary files use.

#include <filesystem>

#include "config/disk_settings.hpp"

namespace dovetail::storage {

struct disk_room {
  /// Of the store, with its log; 0 for a folder.
  std::int64_t file_bytes = 0;
  std::int64_t log_bytes = 0;
  std::int64_t free_bytes = 0;
  std::int64_t reserve_bytes = 0;

  /// What is free beyond the reserve, once the log has been copied into the file. May be negative.
  std::int64_t spare_bytes() const { return free_bytes - reserve_bytes - log_bytes; }
};

/// For a store's file or a folder. Without a `reserve`, that is 1,000 MB or a twentieth of the
/// disk, whichever is less.
disk_room measure_disk(const std::filesystem::path& path, std::optional<std::int64_t> reserve);
/// Throws `fault::disk_full` unless more than `bytes` are spare.
void require_room(const std::filesystem::path& path, std::int64_t bytes,
                  std::optional<std::int64_t> reserve);

/// What a chain takes, by the size of its blocks. `doctor`, the manual and the benchmark all use
/// it.
struct disk_estimate {
  /// As measured, with the index and the ledger, for blocks that compress as real ones do.
  static constexpr double file_share = 1.21;
  /// The ledger's build keeps within this.
  static constexpr double temporary_share = 0.145;
  static constexpr std::int64_t temporary_bytes_max = 95'000'000'000;

  explicit disk_estimate(std::int64_t block_bytes);

  std::int64_t file_bytes;
  std::int64_t temporary_bytes;
};

/// The folder that temporary files go in, and the one within it that building the ledger makes.
std::filesystem::path temporary_folder(const std::filesystem::path& file,
                                       const config::disk_settings& disk);
std::filesystem::path ledger_folder(const std::filesystem::path& file,
                                    const config::disk_settings& disk = {});
/// For whoever holds the writer's lock. It deletes the temporary files that nothing will take up
/// again, and at the reserve all of them.
void remove_leftovers(const std::filesystem::path& file, const config::disk_settings& disk);

}  // namespace dovetail::storage

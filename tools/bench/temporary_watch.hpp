#pragma once

#include <atomic>
#include <filesystem>
#include <thread>

#include "tools/bench/bench.hpp"

namespace dovetail::bench {

/// Samples the disk that some temporary files take, for as long as it lives.
class temporary_watch {
public:
  /// The files in a folder.
  explicit temporary_watch(const std::filesystem::path& folder);
  /// Those that a process has open and that have no name.
  explicit temporary_watch(const rig::child_process& process);

  /// Holds their peak to its target.
  row as_row(std::string name, std::int64_t block_bytes) const;

private:
  temporary_watch(std::filesystem::path folder, bool only_nameless);

  std::atomic<std::int64_t> peak_ = 0;
  std::jthread thread_;
};

/// Runs `dovetail verify`, which must find nothing.
row verify_row(const std::filesystem::path& database, std::int64_t block_bytes);

}  // namespace dovetail::bench

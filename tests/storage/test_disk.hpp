#pragma once

#include <filesystem>
#include <functional>
#include <mutex>
#include <random>

#include "messages/chain/bytes.hpp"

namespace dovetail::test {

/// While it lives, SQLite's default VFS passes every change to a file through it. Syncs are
/// recorded and not done.
class test_disk {
public:
  enum class action { write, truncate, sync, remove };
  struct operation {
    action what = action::write;
    /// Without its folder.
    std::string file;
    std::int64_t offset = 0;
    bytes data;
  };
  /// Given an operation's position and whether it would lengthen its file, an SQLite result code.
  using fault_rule = std::function<int(std::size_t position, bool grows)>;

  test_disk();
  test_disk(const test_disk&) = delete;
  test_disk& operator=(const test_disk&) = delete;
  ~test_disk();

  /// Forgets the operations so far.
  void restart(fault_rule rule = {});
  std::vector<operation> operations();
  /// For the VFS: records an operation, and returns the code that it should fail with, or 0.
  int admit(operation attempt, bool grows);

  /// Writes into `folder` what a power cut after `done` could leave: all that was synced, and each
  /// sector of a later write with chance `survival`.
  static void cut_power(std::span<const operation> done, double survival, std::mt19937_64& random,
                        const std::filesystem::path& folder);

private:
  std::mutex mutex_;
  fault_rule rule_;
  std::vector<operation> operations_;
};

}  // namespace dovetail::test

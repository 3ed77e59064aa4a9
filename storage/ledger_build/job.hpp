#pragma once

#include <algorithm>
#include <thread>

#include "storage/core/disk_space.hpp"
#include "storage/ledger/segment.hpp"
#include "storage/ledger_build/scratch_file.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::ledger {

struct build_limits {
  /// The work of one thread in one step, in records sorted or their equivalent.
  std::int64_t step_records = 200'000;
  /// Sorted in memory at once.
  std::size_t sort_bytes = 48'000'000;
  /// A pass over more bytes of blocks than this works on disk. One that starts above genesis takes
  /// no more, unless they are one block's.
  std::int64_t small_pass_bytes = 8'000'000;
  /// Unmined transactions wait to be listed until there are so many, or for a few seconds.
  std::int64_t unmined_batch = 40;
  /// For reading the runs of the joins that go on beside the first.
  std::size_t join_bytes = 48'000'000;
  /// However short the chain, a pass from genesis may have this much in temporary files.
  std::int64_t room_min = 2'000'000;
  /// Their turns at choosing work and handing it over would leave more of them waiting.
  int threads = static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, 8U));
  /// If set, each thread opens this store to read blocks. Otherwise they take turns.
  std::filesystem::path file;
  /// As in `[disk]`.
  std::optional<std::int64_t> reserve_bytes;

  bool is_small(const segment& target) const { return target.block_bytes <= small_pass_bytes; }
  std::int64_t room_for(const segment& target) const {
    return std::max(storage::disk_estimate{target.block_bytes}.temporary_bytes, room_min);
  }
};

/// Makes one segment, a step at a time. Each step may have a snapshot of its own.
class job {
public:
  job(const segment& target, stack basis) : target_{target}, basis_{std::move(basis)} {}
  virtual ~job() = default;

  const segment& target() const { return target_; }
  /// The segments that it reads, which must stay.
  const stack& basis() const { return basis_; }
  /// `chain` has the target's blocks. Each change must be applied before the next step, and the
  /// last completes the segment.
  virtual change step(query::node_view& chain) = 0;
  /// In words for the status.
  virtual std::string_view doing() const = 0;
  /// From 0 to 1.
  virtual double share_done() const = 0;

protected:
  segment target_;
  stack basis_;
};

/// Reads the target's blocks. It goes on from what it finds in the folder, if that is resumable.
/// Making it and its steps may throw `scratch_lost`.
std::unique_ptr<job> make_pass(const segment& target, stack below, scratch_place where,
                               const build_limits& limits);
std::unique_ptr<job> make_merge(const segment& target, stack parts, const build_limits& limits);
/// Lists the inputs of the target's unmined transactions.
std::unique_ptr<job> make_unmined_listing(const segment& target, stack earlier,
                                          const build_limits& limits);

}  // namespace dovetail::ledger

#pragma once

// The part of a `disk_sorter` that does not depend on what it sorts: its files, and the sorted runs
// in them.

#include <deque>

#include "messages/chain/codec.hpp"
#include "storage/ledger_build/scratch_file.hpp"

namespace dovetail::ledger {

/// Records are divided among buckets, each with a file of its own. So threads can sort a bucket
/// each, a round can take only some buckets, and a bucket's room is free as soon as it is done.
inline constexpr int bucket_bits = 5;
inline constexpr int bucket_count = 1 << bucket_bits;

/// The buckets from `first` to under `end`.
struct bucket_range {
  int first = 0;
  int end = bucket_count;

  bool contains(int bucket) const { return first <= bucket && bucket < end; }
};

/// What holds for all the records of a run, which makes each of them shorter.
struct run_frame {
  std::int32_t lowest_height = INT32_MAX;
  std::uint32_t highest_transaction = 0;
  /// All the last words of its short outpoints, joined by OR.
  std::uint32_t last_words = 0;
};

class run_files {
public:
  /// A run is read a block at a time.
  static constexpr std::size_t block_bytes = 8000;

  run_files(const scratch_place& place, const std::string& name);
  run_files(const run_files&) = delete;
  run_files& operator=(const run_files&) = delete;
  virtual ~run_files() = default;

  // Different threads may call these two for different buckets.

  /// Sorts what was added to a bucket into a run, which waits in memory for `write`.
  virtual void pack(int bucket) = 0;
  void write(int bucket);

  /// Written, and waiting to be.
  std::int64_t size(bucket_range buckets = {}) const;
  std::int64_t unwritten_size() const;
  std::size_t run_count(int bucket) const { return buckets_[bucket].runs.size(); }

  /// Empties a bucket. Its file stays until `trim`, so that a saved state can still be taken up.
  void forget(int bucket);
  void trim();

  void save(byte_writer& out) const;
  void restore(byte_reader& in);

  /// Reads the blocks of one run.
  class run_reader {
  public:
    run_reader(run_files& files, int bucket, std::size_t number);

    const run_frame& frame() const { return frame_; }
    /// Valid until the next call; empty at the end. Throws `scratch_lost`.
    byte_view next_block();

  private:
    scratch_file* file_;
    run_frame frame_;
    std::uint32_t salt_;
    std::uint64_t position_;
    std::uint64_t end_;
    std::uint32_t next_size_;
    bytes block_;
  };
  void close(int bucket) { buckets_[bucket].file.close(); }

protected:
  // For `pack`.
  void begin_run(int bucket, const run_frame& frame);
  void add_block(int bucket, byte_view records);

private:
  struct run {
    run_frame frame;
    /// Keeps the blocks of an earlier attempt from passing for its own.
    std::uint32_t salt = 0;
    std::uint64_t start = 0;
    std::uint32_t size = 0;
    std::uint32_t first_block_size = 0;
  };
  struct bucket_file {
    bucket_file(const scratch_place& place, const std::string& name) : file{place, name} {}
    std::uint64_t end() const { return runs.empty() ? 0 : runs.back().start + runs.back().size; }

    scratch_file file;
    std::vector<run> runs;
    run next_run;
    /// Each block is followed by its checksum, and then by the size of the next block or 0.
    bytes unwritten;
  };

  std::deque<bucket_file> buckets_;
};

}  // namespace dovetail::ledger

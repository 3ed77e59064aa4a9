#pragma once

// What a pass over some blocks keeps between its steps, and across a restart.

#include "messages/chain/transaction.hpp"
#include "storage/ledger_build/disk_sorter.hpp"
#include "storage/ledger_build/job.hpp"
#include "storage/ledger_build/work_records.hpp"

namespace dovetail::ledger {

enum class pass_stage : std::int32_t { counting, gathering, joining, reading_events, writing };

struct pass_progress {
  pass_stage stage = pass_stage::counting;
  /// The buckets that this round is for: of outpoints while gathering and joining, then of keys.
  bucket_range round;
  /// The next transaction of the stages that read blocks, and the bytes before it.
  place next;
  std::int64_t bytes_read = 0;
  /// Of the whole segment, once they are counted.
  std::int64_t inputs = 0;
  std::uint64_t salt = 0;
  /// For each bucket: outpoints that lead with less than this are joined.
  std::array<std::uint64_t, bucket_count> joined_below{};
  /// Where each bucket of notes but the first begins. They share the blocks' bytes equally.
  std::array<block_height, bucket_count - 1> dividing_heights{};
  /// For each bucket of keys: its notes, and those that this round has made events of.
  std::array<std::int64_t, bucket_count> note_counts{};
  std::array<std::int64_t, bucket_count> notes_read{};
  /// No round will follow this one, so notes are deleted once they are read.
  bool drops_notes = false;
};

class workspace {
public:
  /// Goes on from the folder's last `checkpoint`, if that was for this segment.
  workspace(scratch_place where, const segment& target, const build_limits& limits);

  /// How many threads to work on.
  int threads() const { return threads_; }
  /// The store's, for script keys. It must be set before the next two are used.
  std::uint64_t key_mask = 0;
  subject_tag tag_of(const subject& owner) const;
  key key_of(subject_tag tag) const { return subject{{tag}}.key_under(key_mask); }

  /// Keeps only enough bits of an outpoint's hash that, with so many outputs, two collide less than
  /// once in 60 million passes. Without this call it keeps all 96.
  void size_outpoints(std::int64_t outputs_gathered);
  short_outpoint shorten(const outpoint& point) const;

  /// Says that `progress.next` lies so far through the bytes of the blocks.
  void divide_heights(double share_read);
  void add_note(const event_note& note);
  /// How much of this round's notes has been read. Their bytes would tell less of the room that
  /// events will take, since a payment's note is short and payments come before their spends.
  double share_of_notes() const;

  /// Keeps bytes that added events point into, until the next checkpoint.
  void keep_detail(bytes detail);
  /// Whether enough has been added for a checkpoint.
  bool is_full() const;
  /// Sorts and writes what was added, and then `progress`. A round that has read `share_read` of
  /// what it will, and is on course to take more room than is allowed, first leaves its highest
  /// buckets to a later one. Throws `fault::disk_full` at the disk's reserve.
  void checkpoint(double share_read = 1);

  pass_progress progress;
  disk_sorter<key_count> keys;
  disk_sorter<output_record> outputs;
  disk_sorter<input_record> inputs;
  disk_sorter<event_note> notes;
  disk_sorter<event_record> events;

private:
  std::array<run_files*, 5> sorters() { return {&keys, &outputs, &inputs, &notes, &events}; }
  int bucket_of_height(block_height height) const;
  bool fits_without_notes(double share_read);
  void narrow_round(double share_read);
  void save(const pass_progress& reached);
  void restore();

  scratch_place where_;
  build_limits limits_;
  std::uint64_t target_seal_;
  int threads_;
  std::int64_t room_;
  std::uint32_t last_word_mask_ = UINT32_MAX;
  /// As of the last checkpoint.
  pass_progress saved_;
  std::vector<bytes> details_;
  std::size_t detail_bytes_ = 0;
};

}  // namespace dovetail::ledger

#include "storage/ledger_build/workspace.hpp"

#include <xxhash.h>

#include <cmath>
#include <numeric>
#include <random>

#include "storage/core/checksum.hpp"
#include "storage/core/disk_space.hpp"
#include "storage/ledger_build/parallel.hpp"

namespace dovetail::ledger {

workspace::workspace(scratch_place where, const segment& target, const build_limits& limits)
    : keys{where, "keys"},
      outputs{where, "outputs"},
      inputs{where, "inputs"},
      notes{where, "notes"},
      events{where, "events"},
      where_{std::move(where)},
      limits_{limits},
      target_seal_{target.seal_of(0)},
      threads_{limits.is_small(target) ? 1 : limits.threads},
      // A second round would repeat the look-ups of a pass that starts above genesis.
      room_{where_.folder.empty() || target.first > 0 ? INT64_MAX / 2 : limits.room_for(target)} {
  progress.next = {static_cast<block_height>(target.first)};
  progress.dividing_heights.fill(never);
  progress.salt = std::uint64_t{std::random_device{}()} << 32 | std::random_device{}();
  if (where_.is_resumable()) restore();
  saved_ = progress;
}

subject_tag workspace::tag_of(const subject& owner) const {
  const std::uint64_t of_key = key_mask >> (64 - key_bits) << (64 - key_bits);
  return (owner.words[0] & of_key) |
         (XXH3_64bits_withSeed(&owner, sizeof owner, progress.salt) & ~of_key);
}

void workspace::size_outpoints(std::int64_t outputs_gathered) {
  constexpr double safety_bits = 26;
  const auto count = static_cast<double>(outputs_gathered);
  const double pairs = count * (static_cast<double>(progress.inputs) + count / 2);
  const double bits = std::log2(pairs + 1) + safety_bits;
  last_word_mask_ = bits <= 80 ? 0xffff : bits <= 88 ? 0xff'ffff : UINT32_MAX;
}

short_outpoint workspace::shorten(const outpoint& point) const {
  static_assert(std::has_unique_object_representations_v<outpoint>);
  const auto [low, high] = XXH3_128bits_withSeed(&point, sizeof point, progress.salt);
  return {low, static_cast<std::uint32_t>(high) & last_word_mask_};
}

void workspace::divide_heights(double share_read) {
  const auto passed = std::min(static_cast<int>(share_read * bucket_count), bucket_count - 1);
  for (block_height& first : std::span{progress.dividing_heights}.first(passed))
    first = std::min(first, progress.next.height);
}

int workspace::bucket_of_height(block_height height) const {
  int bucket = 0;
  for (const block_height first : progress.dividing_heights) bucket += first <= height ? 1 : 0;
  return bucket;
}

void workspace::add_note(const event_note& note) {
  notes.add(note, bucket_of_height(note.at.height));
  ++progress.note_counts[note.bucket];
}

double workspace::share_of_notes() const {
  const auto in_round = [&](const auto& counts) {
    return std::reduce(counts.begin() + progress.round.first, counts.begin() + progress.round.end);
  };
  return static_cast<double>(in_round(progress.notes_read)) /
         static_cast<double>(std::max<std::int64_t>(in_round(progress.note_counts), 1));
}

void workspace::keep_detail(bytes detail) {
  detail_bytes_ += 2 * sizeof(bytes) + detail.size();
  details_.push_back(std::move(detail));
}

bool workspace::is_full() const {
  return keys.added_bytes() + outputs.added_bytes() + inputs.added_bytes() + notes.added_bytes() +
             events.added_bytes() + detail_bytes_ >=
         limits_.sort_bytes;
}

// The last round of events can take over the room of the notes that it has read, which may save
// reading the blocks once more. There is no way back from that, so it waits until the end is near.
bool workspace::fits_without_notes(double share_read) {
  constexpr double share_read_min = 0.75;
  if (progress.stage != pass_stage::reading_events || progress.round.end < bucket_count)
    return false;
  const bucket_range read{0, bucket_of_height(saved_.next.height)};
  if (!progress.drops_notes) {
    const std::int64_t room = room_ - keys.size();
    if (static_cast<double>(events.size()) > static_cast<double>(room) * share_read) return false;
    const std::int64_t lacking = events.size() + notes.size() - room;
    if (lacking <= 0) return true;
    if (share_read < share_read_min || lacking > notes.size(read)) return false;
  }
  progress.drops_notes = saved_.drops_notes = true;
  for (int bucket = 0; bucket < read.end; ++bucket) notes.forget(bucket);
  save(saved_);
  return true;
}

void workspace::narrow_round(double share_read) {
  const bool is_gathering = progress.stage == pass_stage::gathering;
  if (!is_gathering && progress.stage != pass_stage::reading_events) return;
  if (fits_without_notes(share_read)) return;
  // However much earlier rounds have left, this one gets enough room to be worth its reading.
  const std::int64_t room = std::max(room_ - keys.size() - notes.size(), room_ / 4);
  constexpr double leeway = 0.03;
  const double allowed = static_cast<double>(room) * std::min(share_read + leeway, 1.0);
  const auto taken = [&] {
    return static_cast<double>(outputs.size() + inputs.size() + events.size());
  };
  bucket_range& round = progress.round;
  while (round.end > round.first + 1 && taken() > allowed) {
    --round.end;
    for (run_files* sorter : std::array<run_files*, 3>{&outputs, &inputs, &events})
      sorter->forget(round.end);
  }
  if (std::exchange(saved_.round.end, round.end) != round.end) save(saved_);
}

void workspace::checkpoint(double share_read) {
  for_each_in_parallel(threads_, bucket_count, [&](int bucket) {
    for (run_files* sorter : sorters()) sorter->pack(bucket);
  });
  details_.clear();
  detail_bytes_ = 0;
  if (progress.stage == saved_.stage) narrow_round(share_read);
  std::int64_t unwritten = 0;
  for (const run_files* sorter : sorters()) unwritten += sorter->unwritten_size();
  if (!where_.folder.empty() && unwritten > 0)
    storage::require_room(where_.folder, unwritten, limits_.reserve_bytes);
  for_each_in_parallel(unwritten > 0 ? threads_ : 1, bucket_count, [&](int bucket) {
    for (run_files* sorter : sorters()) sorter->write(bucket);
  });
  save(saved_ = progress);
}

// Files are cut only once no saved state needs them.
void workspace::save(const pass_progress& reached) {
  if (where_.is_resumable()) {
    bytes state;
    byte_writer out{state};
    out.raw(std::bit_cast<std::array<std::uint8_t, sizeof reached>>(reached));
    for (const run_files* sorter : sorters()) sorter->save(out);
    storage::seal(state, target_seal_);
    scratch_file draft{where_, "state.new"};
    draft.cut_to(0);
    draft.append(state);
    std::filesystem::rename(where_.folder / "state.new", where_.folder / "state");
  }
  for (run_files* sorter : sorters()) sorter->trim();
}

void workspace::restore() {
  std::filesystem::create_directories(where_.folder);
  scratch_file file{where_, "state"};
  bytes sealed(file.size());
  if (!sealed.empty()) file.read(0, sealed);
  if (const auto state = storage::unseal(sealed, target_seal_)) {
    byte_reader in{*state};
    std::ranges::copy(in.take(sizeof progress), reinterpret_cast<std::uint8_t*>(&progress));
    for (run_files* sorter : sorters()) sorter->restore(in);
  }
  for (run_files* sorter : sorters()) sorter->trim();
}

}  // namespace dovetail::ledger

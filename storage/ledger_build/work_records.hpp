#pragma once

// The records that a pass sorts. Each kind offers `disk_sorter` the same few members:
//
// - `<`, and `lead`, a number that sorts the same way but may tie;
// - `pack`, which writes at most `packed_bytes_max` bytes, leaving out what `before` tells, and
//   then makes `before` what `unpack` will have;
// - `unpack`, which changes the record before into the next.

#include "storage/ledger/records.hpp"
#include "storage/ledger_build/run_files.hpp"

namespace dovetail::ledger {

constexpr int bucket_of_key(key listed) {
  return static_cast<int>(listed >> (key_bits - bucket_bits));
}

/// Stands for a subject in a third of its size: its key, and then bits of a salted hash. Should two
/// subjects have one tag, the last stage sees it, and the pass starts again with another salt.
using subject_tag = std::uint64_t;

/// So many outputs have had a key.
struct key_count {
  static constexpr int count_bits = 64 - key_bits;
  static constexpr std::uint64_t count_max = (1U << count_bits) - 1;

  std::uint64_t word = 0;

  static key_count of(key listed, std::uint64_t count) { return {listed << count_bits | count}; }
  key listed() const { return word >> count_bits; }
  std::uint64_t count() const { return word & count_max; }

  std::uint64_t lead() const { return word; }
  bool operator<(const key_count& other) const { return word < other.word; }
  static void join_equals(std::vector<key_count>& sorted);
  static std::size_t packed_bytes_max() { return 16; }
  void pack(std::uint8_t*& out, key_count& before, const run_frame& frame) const;
  void unpack(const std::uint8_t*& in, const run_frame& frame);
};

/// 80 to 96 bits of a salted hash of an outpoint: see `workspace::size_outpoints`.
struct short_outpoint {
  std::uint64_t leading = 0;
  std::uint32_t last_word = 0;

  int bucket() const { return static_cast<int>(leading >> (64 - bucket_bits)); }
  bool operator==(const short_outpoint&) const = default;
  bool operator<(const short_outpoint& other) const {
    return leading != other.leading ? leading < other.leading : last_word < other.last_word;
  }
};

struct input_record {
  short_outpoint point;
  block_height height = 0;
  std::uint32_t transaction = 0;

  place at() const { return {height, transaction}; }

  std::uint64_t lead() const { return point.leading; }
  bool operator<(const input_record& other) const { return point < other.point; }
  void widen(run_frame& frame) const;
  static std::size_t packed_bytes_max() { return 32; }
  void pack(std::uint8_t*& out, input_record& before, const run_frame& frame) const;
  void unpack(const std::uint8_t*& in, const run_frame& frame);
};

/// One for each subject of an output.
struct output_record {
  /// The output's own outpoint and transaction, which pack as an input's do.
  input_record head;
  std::uint32_t index = 0;
  subject_kind kind = subject_kind::script;
  /// A lower segment has it.
  bool is_settled = false;
  subject_tag owner = 0;
  std::int64_t value = 0;

  place at() const { return {head.height, head.transaction, index}; }

  std::uint64_t lead() const { return head.lead(); }
  bool operator<(const output_record& other) const { return head < other.head; }
  void widen(run_frame& frame) const { head.widen(frame); }
  static std::size_t packed_bytes_max() { return 64; }
  void pack(std::uint8_t*& out, output_record& before, const run_frame& frame) const;
  void unpack(const std::uint8_t*& in, const run_frame& frame);
};

/// What a transaction does to an account. `sends` comes alone, and the others concern one of the
/// transaction's own outputs.
namespace effect {
inline constexpr std::uint8_t receives = 1;
inline constexpr std::uint8_t sends = 2;
inline constexpr std::uint8_t keeps_coin = 4;
inline constexpr std::uint8_t loses_coin = 8;
}  // namespace effect

/// An event, less all that can be read from its transaction. Sorted in the order of the chain.
struct event_note {
  place at;
  std::uint8_t effects = 0;
  /// That of the owner's key.
  std::uint8_t bucket = 0;
  subject_kind kind = subject_kind::script;
  /// These two are only for `sends`.
  subject_tag owner = 0;
  std::int64_t value = 0;

  std::uint64_t lead() const {
    return std::uint64_t{static_cast<std::uint32_t>(at.height)} << 32 | at.transaction;
  }
  bool operator<(const event_note& other) const { return lead() < other.lead(); }
  static std::size_t packed_bytes_max() { return 48; }
  void pack(std::uint8_t*& out, event_note& before, const run_frame& frame) const;
  void unpack(const std::uint8_t*& in, const run_frame& frame);
};

/// Something that happens to an account.
struct event_record {
  subject_tag tag = 0;
  place at;
  std::uint8_t effects = 0;
  bool has_token = false;
  bool is_spendable = true;
  std::int64_t value = 0;
  /// All zeros if this event does not tell it. Every account has one that does.
  subject owner;
  hash256 txid;
  /// As in `coin`.
  byte_view detail;

  std::uint64_t lead() const { return tag; }
  bool operator<(const event_record& other) const {
    return tag != other.tag ? tag < other.tag : at < other.at;
  }
  std::size_t packed_bytes_max() const { return 128 + detail.size(); }
  void pack(std::uint8_t*& out, event_record& before, const run_frame& frame) const;
  void unpack(const std::uint8_t*& in, const run_frame& frame);
};

}  // namespace dovetail::ledger

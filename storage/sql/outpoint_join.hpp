#pragma once

// Answers questions about more outpoints than memory holds, in linear time and with no look-up.
// Offers and questions are divided among parts by a hash of the outpoint, so that each part can be
// matched in memory. The answers are divided again by their place among the questions.

#include "messages/chain/transaction.hpp"
#include "storage/sql/spill_file.hpp"

namespace dovetail::query {

/// Between them these bound its memory. Only tests change them.
struct join_limits {
  std::size_t chunk_bytes = 16'384;
  /// A part of this size is matched within the processor's cache.
  std::int64_t offers_per_part = 1 << 16;
  std::int64_t parts_max = 2'048;
  /// A larger part is matched in rounds, each of which reads its questions again.
  std::size_t offers_at_once = 1 << 20;
  std::size_t answers_at_once = 1 << 20;
};

/// Offer and ask in any order, then match, and then take the answers.
class outpoint_join {
public:
  /// About `expected` offers and as many questions will come. Every value has `value_bytes`.
  outpoint_join(std::size_t value_bytes, std::int64_t expected, const join_limits& limits = {});

  /// Of several values for one outpoint, the one that sorts first counts.
  void offer(const outpoint& point, byte_view value);
  void ask(const outpoint& point);
  /// `on_part` is told how many of all the parts are done, and may throw.
  void match(const std::function<void(std::int64_t done, std::int64_t total)>& on_part);
  /// In the order of the questions, and valid until the next call. Empty if nothing was offered.
  byte_view next_answer();

  std::size_t value_bytes() const { return value_bytes_; }

private:
  struct part {
    spill_file::list offers;
    spill_file::list questions;
  };

  std::uint8_t* add_record(const outpoint& point, spill_file::list part::*kind, std::size_t size);
  void answer_from(byte_view offers, part& matched, bool is_last_round);
  void load_answers(spill_file::list& answers);

  std::size_t value_bytes_;
  join_limits limits_;
  /// Nobody who makes transactions knows it, so nobody can make two outpoints share a key.
  std::uint64_t seed_;
  spill_file file_;
  std::vector<part> parts_;
  /// A list for each `answers_at_once` questions.
  std::vector<spill_file::list> answers_;
  std::size_t asked_ = 0;
  std::size_t answered_ = 0;
  /// The answers of one list, by their place.
  bytes values_;
  std::vector<bool> has_value_;
};

}  // namespace dovetail::query

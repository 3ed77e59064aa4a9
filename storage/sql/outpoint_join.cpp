#include "storage/sql/outpoint_join.hpp"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <random>

namespace dovetail::query {
namespace {

// An offer is a key and a value, and a question is a key and its own number. An answer is its
// question's place in a list, and a value. Among all of Bitcoin's outpoints, the chance that any
// two share a part and a key is under one in a trillion.
constexpr std::size_t join_key_bytes = 12;
constexpr std::size_t question_bytes = join_key_bytes + sizeof(std::size_t);

template <class Number>
Number number_at(const std::uint8_t* start) {
  Number number;
  std::memcpy(&number, start, sizeof number);
  return number;
}

}  // namespace

outpoint_join::outpoint_join(std::size_t value_bytes, std::int64_t expected,
                             const join_limits& limits)
    : value_bytes_{value_bytes},
      limits_{limits},
      seed_{std::random_device{}()},
      file_{limits.chunk_bytes},
      parts_(std::min(expected / limits.offers_per_part + 1, limits.parts_max)) {
  if (parts_.size() == 1) return;
  file_.require_room(expected *
                     static_cast<std::int64_t>(join_key_bytes + value_bytes + question_bytes));
}

/// Writes the key, and returns where the other `size` bytes go.
std::uint8_t* outpoint_join::add_record(const outpoint& point, spill_file::list part::*kind,
                                        std::size_t size) {
  static_assert(std::has_unique_object_representations_v<outpoint>);
  const XXH128_hash_t hash = XXH3_128bits_withSeed(&point, sizeof point, seed_);
  part& chosen = parts_[((hash.high64 >> 32) * parts_.size()) >> 32];
  std::uint8_t* record = file_.extend(chosen.*kind, join_key_bytes + size);
  std::memcpy(record, &hash, join_key_bytes);
  return record + join_key_bytes;
}

void outpoint_join::offer(const outpoint& point, byte_view value) {
  std::memcpy(add_record(point, &part::offers, value_bytes_), value.data(), value_bytes_);
}

void outpoint_join::ask(const outpoint& point) {
  std::memcpy(add_record(point, &part::questions, sizeof asked_), &asked_, sizeof asked_);
  ++asked_;
}

void outpoint_join::match(const std::function<void(std::int64_t, std::int64_t)>& on_part) {
  answers_.resize(asked_ / limits_.answers_at_once + 1);
  bytes held;
  for (std::int64_t done = 0; part & each : parts_) {
    file_.drain(each.offers, [&](byte_view offers) {
      held.insert(held.end(), offers.data(), offers.data() + offers.size());
      if (held.size() < limits_.offers_at_once * (join_key_bytes + value_bytes_)) return;
      answer_from(held, each, false);
      held.clear();
    });
    answer_from(held, each, true);
    held.clear();
    on_part(++done, std::ssize(parts_));
  }
}

void outpoint_join::answer_from(byte_view offers, part& matched, bool is_last_round) {
  const std::size_t offer_bytes = join_key_bytes + value_bytes_;
  // Each offer is in the first free slot from the one that its key gives.
  std::vector<const std::uint8_t*> slots(std::bit_ceil(2 * (offers.size() / offer_bytes) + 1));
  const std::size_t mask = slots.size() - 1;
  for (std::size_t at = 0; at < offers.size(); at += offer_bytes) {
    auto slot = number_at<std::size_t>(&offers[at]);
    while (slots[slot & mask] != nullptr) ++slot;
    slots[slot & mask] = &offers[at];
  }
  const auto answer = [&](byte_view questions) {
    for (std::size_t at = 0; at < questions.size(); at += question_bytes) {
      const std::uint8_t* key = &questions[at];
      for (auto slot = number_at<std::size_t>(key); slots[slot & mask] != nullptr; ++slot) {
        const std::uint8_t* offer = slots[slot & mask];
        if (std::memcmp(offer, key, join_key_bytes) != 0) continue;
        const auto number = number_at<std::size_t>(key + join_key_bytes);
        const auto place = static_cast<std::uint32_t>(number % limits_.answers_at_once);
        std::uint8_t* record =
            file_.extend(answers_[number / limits_.answers_at_once], sizeof place + value_bytes_);
        std::memcpy(record, &place, sizeof place);
        std::memcpy(record + sizeof place, offer + join_key_bytes, value_bytes_);
      }
    }
  };
  is_last_round ? file_.drain(matched.questions, answer) : file_.read(matched.questions, answer);
}

void outpoint_join::load_answers(spill_file::list& answers) {
  const std::size_t count = std::min(limits_.answers_at_once, asked_ - answered_);
  values_.resize(count * value_bytes_);
  has_value_.assign(count, false);
  file_.drain(answers, [&](byte_view records) {
    for (std::size_t at = 0; at < records.size(); at += sizeof(std::uint32_t) + value_bytes_) {
      const std::size_t place = number_at<std::uint32_t>(&records[at]);
      const std::uint8_t* value = &records[at + sizeof(std::uint32_t)];
      std::uint8_t* kept = &values_[place * value_bytes_];
      if (has_value_[place] && std::memcmp(kept, value, value_bytes_) <= 0) continue;
      has_value_[place] = true;
      std::memcpy(kept, value, value_bytes_);
    }
  });
}

byte_view outpoint_join::next_answer() {
  const std::size_t place = answered_ % limits_.answers_at_once;
  if (place == 0) load_answers(answers_.at(answered_ / limits_.answers_at_once));
  ++answered_;
  if (!has_value_.at(place)) return {};
  return byte_view{values_}.subspan(place * value_bytes_, value_bytes_);
}

}  // namespace dovetail::query

// These bytes never leave the machine, and are checked before they are read. So they are in its own
// order, and reading needs no bounds.

#include "storage/ledger_build/work_records.hpp"

#include <bit>
#include <cstring>

namespace dovetail::ledger {
namespace {

/// Seven bits to a byte, lowest first.
void put_number(std::uint8_t*& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<std::uint8_t>(value) | 0x80;
  *out++ = static_cast<std::uint8_t>(value);
}

std::uint64_t take_number(const std::uint8_t*& in) {
  std::uint64_t value = *in & 0x7f;
  for (int shift = 7; *in++ >= 0x80; shift += 7) value |= std::uint64_t{*in & 0x7fU} << shift;
  return value;
}

/// The first `size` bytes of a value, which are its lowest.
template <class Value>
void put_bytes(std::uint8_t*& out, const Value& value, std::size_t size = sizeof(Value)) {
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(out, &value, sizeof value);
  out += size;
}

template <class Value>
Value take_bytes(const std::uint8_t*& in) {
  Value value;
  std::memcpy(&value, in, sizeof value);
  in += sizeof value;
  return value;
}

/// It reads a whole word, for which the bytes that follow a block leave room.
std::uint64_t take_low_bytes(const std::uint8_t*& in, std::size_t size) {
  const auto word = take_bytes<std::uint64_t>(in);
  in -= sizeof word - size;
  return word & ((std::uint64_t{1} << 8 * size) - 1);
}

/// The rest of a short outpoint's leading word differs little between neighbours in a run.
constexpr std::size_t scattered_bytes = 5;

std::size_t last_word_bytes(const run_frame& frame) {
  return (std::bit_width(frame.last_words) + 7) / 8;
}

constexpr int effect_bits = 4;
constexpr std::uint64_t all_effects = (1U << effect_bits) - 1;

// An event's first number is its effects and these.
constexpr std::uint64_t event_has_tag = 1U << effect_bits;
constexpr std::uint64_t event_has_txid = event_has_tag << 1;
constexpr std::uint64_t event_has_token = event_has_tag << 2;
constexpr std::uint64_t event_has_owner = event_has_tag << 3;
constexpr std::uint64_t event_is_unspendable = event_has_tag << 4;

}  // namespace

void key_count::join_equals(std::vector<key_count>& sorted) {
  auto last = sorted.begin();
  for (const key_count& next : std::span{sorted}.subspan(1)) {
    if (next.listed() == last->listed() && last->count() + next.count() <= count_max) {
      last->word += next.count();
    } else {
      *++last = next;
    }
  }
  sorted.erase(last + 1, sorted.end());
}

void key_count::pack(std::uint8_t*& out, key_count& before, const run_frame& /*frame*/) const {
  put_number(out, (listed() - before.listed()) << 1 | (count() > 1 ? 1 : 0));
  if (count() > 1) put_number(out, count());
  before = *this;
}

void key_count::unpack(const std::uint8_t*& in, const run_frame& /*frame*/) {
  const std::uint64_t first = take_number(in);
  *this = of(listed() + (first >> 1), (first & 1) != 0 ? take_number(in) : 1);
}

void input_record::widen(run_frame& frame) const {
  frame.lowest_height = std::min(frame.lowest_height, height);
  frame.highest_transaction = std::max(frame.highest_transaction, transaction);
  frame.last_words |= point.last_word;
}

void input_record::pack(std::uint8_t*& out, input_record& before, const run_frame& frame) const {
  put_number(
      out, (point.leading >> 8 * scattered_bytes) - (before.point.leading >> 8 * scattered_bytes));
  put_bytes(out, point.leading, scattered_bytes);
  put_bytes(out, point.last_word, last_word_bytes(frame));
  const auto blocks = static_cast<std::uint64_t>(height - frame.lowest_height);
  put_number(out, blocks * (frame.highest_transaction + 1ULL) + transaction);
  before = *this;
}

void input_record::unpack(const std::uint8_t*& in, const run_frame& frame) {
  point.leading = ((point.leading >> 8 * scattered_bytes) + take_number(in)) << 8 * scattered_bytes;
  point.leading |= take_low_bytes(in, scattered_bytes);
  point.last_word = static_cast<std::uint32_t>(take_low_bytes(in, last_word_bytes(frame)));
  const std::uint64_t position = take_number(in);
  const std::uint64_t per_block = frame.highest_transaction + 1ULL;
  height = frame.lowest_height + static_cast<block_height>(position / per_block);
  transaction = static_cast<std::uint32_t>(position % per_block);
}

void output_record::pack(std::uint8_t*& out, output_record& before, const run_frame& frame) const {
  head.pack(out, before.head, frame);
  put_number(out,
             std::uint64_t{index} << 2 | static_cast<unsigned>(kind) << 1 | (is_settled ? 1 : 0));
  put_bytes(out, owner);
  put_number(out, value);
}

void output_record::unpack(const std::uint8_t*& in, const run_frame& frame) {
  head.unpack(in, frame);
  const std::uint64_t small = take_number(in);
  index = static_cast<std::uint32_t>(small >> 2);
  kind = static_cast<subject_kind>(small >> 1 & 1);
  is_settled = (small & 1) != 0;
  owner = take_bytes<subject_tag>(in);
  value = static_cast<std::int64_t>(take_number(in));
}

void event_note::pack(std::uint8_t*& out, event_note& before, const run_frame& /*frame*/) const {
  const auto blocks = static_cast<std::uint64_t>(at.height - before.at.height);
  put_number(out, (blocks << 1 | static_cast<unsigned>(kind)) << effect_bits | effects);
  put_number(out, at.transaction - (blocks == 0 ? before.at.transaction : 0));
  put_number(out, std::uint64_t{at.output} << bucket_bits | bucket);
  before.at = at;
  if (effects != effect::sends) return;
  put_bytes(out, owner);
  put_number(out, value);
}

void event_note::unpack(const std::uint8_t*& in, const run_frame& /*frame*/) {
  const std::uint64_t first = take_number(in);
  effects = first & all_effects;
  kind = static_cast<subject_kind>(first >> effect_bits & 1);
  const auto blocks = static_cast<block_height>(first >> (effect_bits + 1));
  at.height += blocks;
  at.transaction = static_cast<std::uint32_t>(take_number(in)) + (blocks == 0 ? at.transaction : 0);
  const std::uint64_t third = take_number(in);
  at.output = static_cast<std::uint32_t>(third >> bucket_bits);
  bucket = third % bucket_count;
  if (effects != effect::sends) return;
  owner = take_bytes<subject_tag>(in);
  value = static_cast<std::int64_t>(take_number(in));
}

void event_record::pack(std::uint8_t*& out, event_record& before,
                        const run_frame& /*frame*/) const {
  const bool has_tag = tag != before.tag;
  if (has_tag) before = {tag};
  const bool has_txid = txid != before.txid;
  const bool has_owner = owner != subject{} && owner != before.owner;
  put_number(out, effects | (has_tag ? event_has_tag : 0) | (has_txid ? event_has_txid : 0) |
                      (has_token ? event_has_token : 0) | (has_owner ? event_has_owner : 0) |
                      (is_spendable ? 0 : event_is_unspendable));
  if (has_tag) put_bytes(out, tag);
  if (has_owner) put_bytes(out, before.owner = owner);
  if (has_txid) put_bytes(out, before.txid = txid);
  put_number(out, at.height - std::exchange(before.at.height, at.height));
  put_number(out, at.transaction);
  if (effects != effect::sends) put_number(out, at.output);
  put_number(out, value);
  if (!has_token) return;
  put_number(out, detail.size());
  out = std::ranges::copy(detail, out).out;
}

void event_record::unpack(const std::uint8_t*& in, const run_frame& /*frame*/) {
  const std::uint64_t first = take_number(in);
  if ((first & event_has_tag) != 0) *this = {take_bytes<subject_tag>(in)};
  if ((first & event_has_owner) != 0) owner = take_bytes<subject>(in);
  if ((first & event_has_txid) != 0) txid = take_bytes<hash256>(in);
  effects = first & all_effects;
  has_token = (first & event_has_token) != 0;
  is_spendable = (first & event_is_unspendable) == 0;
  at.height += static_cast<block_height>(take_number(in));
  at.transaction = static_cast<std::uint32_t>(take_number(in));
  at.output = effects != effect::sends ? static_cast<std::uint32_t>(take_number(in)) : 0;
  value = static_cast<std::int64_t>(take_number(in));
  const std::size_t size = has_token ? take_number(in) : 0;
  detail = {in, size};
  in += size;
}

}  // namespace dovetail::ledger

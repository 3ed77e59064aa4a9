#include "storage/write/recent_spends.hpp"

#include <utility>

namespace dovetail::storage {
namespace {

constexpr std::size_t spends_per_word = 4;
constexpr int bits_per_spend = 5;
/// A block's hash takes about the room of this many spends, so small blocks fill a half too.
constexpr std::size_t spends_per_block_hash = 32;

}  // namespace

recent_spends::mark recent_spends::mark_of(const outpoint& point) const {
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  const std::uint64_t mixed = std::hash<outpoint>{}(point)*golden_ratio;
  mark result{mixed >> (64 - word_bits_), 0};
  for (int bit = 0; bit < bits_per_spend; ++bit) {
    result.bits |= std::uint64_t{1} << (mixed >> 6 * bit & 63);
  }
  return result;
}

void recent_spends::add(const prepared_block& block) {
  if (covers(block.hash)) return;
  if (newer_.load >= spends_per_word * newer_.words.size()) {
    older_ = std::exchange(newer_, {std::vector<std::uint64_t>(std::size_t{1} << word_bits_)});
  }
  transaction_view tx;
  for (std::size_t index = 1; index < block.transaction_count(); ++index) {
    tx.parse(block.transaction(index));
    for (const input_view& input : tx.inputs()) {
      const mark spent = mark_of(input.previous);
      newer_.words[spent.word] |= spent.bits;
    }
    newer_.load += tx.inputs().size();
  }
  newer_.load += spends_per_block_hash;
  newer_.blocks.insert(block.hash);
}

bool recent_spends::covers(const hash256& block) const {
  return newer_.blocks.contains(block) || older_.blocks.contains(block);
}

bool recent_spends::may_have(const outpoint& point) const {
  const mark spent = mark_of(point);
  const auto has = [&](const half& part) {
    return !part.words.empty() && (part.words[spent.word] & spent.bits) == spent.bits;
  };
  return has(newer_) || has(older_);
}

}  // namespace dovetail::storage

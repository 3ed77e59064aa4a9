#pragma once

#include <cstdint>
#include <vector>

namespace dovetail::storage {

/// A Bloom filter of numbers that stand for spends. Each sets bits of one word, so a question costs
/// one read of memory. When full, it says yes to about one stranger in 150.
class spend_filter {
public:
  static constexpr std::size_t spends_per_word = 4;

  /// Has no room, and holds nothing.
  spend_filter() = default;
  /// `words` is a power of two.
  explicit spend_filter(std::size_t words) : words_(words) {}

  bool is_full() const { return load_ >= spends_per_word * words_.size(); }
  /// Counts something else against its room.
  void burden(std::size_t spends) { load_ += spends; }

  void add(std::uint64_t spend) {
    const mark found = mark_of(spend);
    words_[found.word] |= found.bits;
    ++load_;
  }
  /// Starts to fetch the word that `may_have` will need. GCC drops a call that does only that.
  [[gnu::always_inline]] void expect(std::uint64_t spend) const {
    if (!words_.empty()) __builtin_prefetch(&words_[mark_of(spend).word]);
  }
  bool may_have(std::uint64_t spend) const {
    if (words_.empty()) return false;
    const mark found = mark_of(spend);
    return (words_[found.word] & found.bits) == found.bits;
  }

private:
  struct mark {
    std::size_t word;
    std::uint64_t bits;
  };

  mark mark_of(std::uint64_t spend) const {
    constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
    constexpr int bits_per_spend = 5;
    for (int round = 0; round < 2; ++round) {
      spend *= golden_ratio;
      spend ^= spend >> 32;
    }
    mark result{spend >> 32 & (words_.size() - 1), 0};
    for (int bit = 0; bit < bits_per_spend; ++bit) {
      result.bits |= std::uint64_t{1} << (spend >> 6 * bit & 63);
    }
    return result;
  }

  std::vector<std::uint64_t> words_;
  std::size_t load_ = 0;
};

}  // namespace dovetail::storage

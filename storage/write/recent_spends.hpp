#pragma once

#include <unordered_set>

#include "storage/write/prepared_contents.hpp"

namespace dovetail::storage {

/// Remembers roughly which outputs the blocks given to it spend, so that most look-ups in those
/// blocks need no index. It describes blocks by hash, so a rollback cannot make it wrong.
///
/// It has two halves. When the newer is full, the older is emptied and its blocks are forgotten.
class recent_spends {
public:
  /// Each half has 2^`word_bits` words of 8 bytes, and is full at four spends a word.
  explicit recent_spends(int word_bits) : word_bits_{word_bits} {}

  void add(const prepared_block& block);
  bool covers(const hash256& block) const;
  /// False means that no covered block spends `point`.
  bool may_have(const outpoint& point) const;

private:
  struct half {
    std::vector<std::uint64_t> words;
    std::unordered_set<hash256> blocks;
    std::size_t load = 0;
  };
  struct mark {
    std::size_t word;
    std::uint64_t bits;
  };

  mark mark_of(const outpoint& point) const;

  int word_bits_;
  half newer_;
  half older_;
};

}  // namespace dovetail::storage

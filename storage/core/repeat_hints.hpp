#pragma once

// Five sixths of a block are hashes, keys and signatures, and a general compressor spends most of
// its time searching those byte by byte. The parser knows where each field lies, so a few
// positions in each transaction are enough to find nearly all that repeats.

#include "messages/chain/transaction.hpp"

namespace dovetail::storage {

/// Positions in a block, in rising order, whose next four bytes may well have occurred before.
/// They affect only how small the block gets, never what it reads back as.
class repeat_hints {
public:
  explicit repeat_hints(byte_view block);

  /// For each transaction of the block in turn.
  void add(const transaction_view& tx);
  std::span<const std::uint32_t> positions() const { return positions_; }

private:
  void mark(const std::uint8_t* at) { positions_.push_back(at - block_); }
  void mark_ending(byte_view field);
  void add_input(byte_view script);
  void add_witness(byte_view witness);

  const std::uint8_t* block_;
  std::vector<std::uint32_t> positions_;
};

}  // namespace dovetail::storage

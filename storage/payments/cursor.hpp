#pragma once

// Where a consumer of payments stands. Nothing in it belongs to one store.

#include <limits>

#include "messages/chain/network.hpp"
#include "messages/store_records.hpp"
#include "storage/payments/coverage.hpp"

namespace dovetail::payments {

/// Consumers keep cursors for years. Any change to the layout, or to `ancestor_heights`, needs a
/// new number, and the old one must still be read.
inline constexpr std::uint8_t cursor_format = 2;

/// An output on a chain, or by default the end of a block.
struct place {
  static constexpr std::uint32_t past_all = std::numeric_limits<std::uint32_t>::max();
  /// A transaction's *parts* are its outputs, and then its inputs, which are numbered from here.
  static constexpr std::uint32_t first_input = 1U << 31U;

  block_height height = -1;
  std::uint32_t transaction = past_all;
  std::uint32_t output = past_all;

  /// The highest block that lies wholly at or before it.
  block_height whole_height() const { return transaction == past_all ? height : height - 1; }
  friend auto operator<=>(const place&, const place&) = default;
};

/// Enough of a block's hash to tell it from a rival at its height.
using short_hash = std::array<std::uint8_t, 4>;
short_hash shorten(const hash256& hash);

/// Networks may share a genesis block and even their magic, so the name counts too.
std::uint32_t network_tag(std::string_view name, const hash256& genesis);

/// The heights that a cursor names below its own, falling. They thin out with depth, and are round
/// numbers so that the cursors of neighbouring blocks share most of them.
std::vector<block_height> ancestor_heights(block_height height);

/// Everything up to and including `at` has been reported.
struct cursor {
  std::uint32_t network = 0;
  place at;
  /// Of the block at `at.height`. It is zero before genesis, and in a stream that is to start at
  /// a height which the chain has not reached: then any block there will do.
  hash256 block;
  /// One for each of `ancestor_heights`. They let a store that never saw `block` find a fork.
  std::vector<short_hash> ancestors;
  coverage covers;

  /// Hex with a checksum, so that one that was cut or mistyped is refused.
  std::string text() const;
  /// Throws `query::bad_question`.
  static cursor parse(std::string_view text);

  friend bool operator==(const cursor&, const cursor&) = default;
};

}  // namespace dovetail::payments

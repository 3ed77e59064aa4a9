#pragma once

#include "messages/chain/bytes.hpp"
#include "messages/chain/height_set.hpp"

namespace dovetail::payments {

/// How many scripts of one of a wallet's chains are watched.
struct chain_cover {
  /// Tells the chain from others, wherever it stands in its wallet. It discloses no key.
  std::uint32_t tag = 0;
  std::uint32_t count = 0;
  friend bool operator==(const chain_cover&, const chain_cover&) = default;
};

/// What a cursor remembers of the watched scripts, so that a stream which resumes with more of them
/// can tell which are new. Consumers keep cursors for years, so the arithmetic can never change.
struct coverage {
  /// This many added scripts can be picked out wherever they stand in a list.
  static constexpr std::size_t sum_count = 4;

  /// From this height up, every payment to these scripts was reported, and none to another. So a
  /// rewind that goes no lower voids nothing that would not come again.
  block_height from = 0;
  /// Of the distinct scripts that are listed, and not derived.
  std::uint32_t count = 0;
  /// Each script stands for a number modulo a prime. These are the sums of their first powers,
  /// their squares, and so on, in which the order of the scripts does not count.
  std::array<std::uint32_t, sum_count> sums{};
  std::vector<chain_cover> chains;

  /// An older Dovetail's cursor does not say what it covers.
  bool is_known() const { return count > 0 || !chains.empty(); }
  /// It is 0 for a chain that is not covered.
  std::uint32_t count_of(std::uint32_t tag) const;
  /// Whether it has each of the chains of `other`, however far.
  bool has_chains_of(const coverage& other) const;

  static coverage of(std::span<const bytes> scripts, block_height from);
  bool has_scripts_of(const coverage& other) const {
    return count == other.count && sums == other.sums;
  }
  /// Takes in the listed scripts of `other`, which must all be new.
  void add(const coverage& other);
  void add_chains(const coverage& other);
  /// Those of `scripts` that are new, if all the others are exactly the covered ones. It finds any
  /// number of them at either end of the list, and up to `sum_count` elsewhere. Otherwise it is
  /// empty.
  std::vector<bytes> added_in(std::span<const bytes> scripts) const;

  friend bool operator==(const coverage&, const coverage&) = default;
};

}  // namespace dovetail::payments

#pragma once

#include <deque>

#include "messages/store_records.hpp"

namespace dovetail {

/// The block hashes that descend from one genesis, on every branch seen: 44 bytes a header, and
/// 8 to 16 more for the look-up by hash. Nodes share it, each holding only a position.
class header_tree {
public:
  using position = std::int32_t;
  /// Below genesis: the top of an empty chain.
  static constexpr position none = -1;
  static constexpr position genesis = 0;
  static constexpr std::size_t headers_max = 10'000'000;

  explicit header_tree(const hash256& genesis_hash);

  position find(const hash256& hash) const;
  /// Returns the existing position if the hash is known.
  position add(position parent, const hash256& hash);

  std::size_t size() const { return headers_.size(); }
  position highest() const { return highest_; }
  block_height height(position at) const { return at == none ? -1 : headers_[at].height; }
  block_ref block(position at) const;
  /// `at` itself if it is no higher than `height`.
  position ancestor(position at, block_height height) const;
  /// The last height at which the two chains agree.
  block_height shared_up_to(position a, position b) const;
  /// The hashes above `height` on the way to `top`, lowest first.
  std::vector<hash256> hashes_above(block_height height, position top) const;
  /// From `top` down to genesis: ten in a row, then at doubling distances.
  std::vector<hash256> locator(position top) const;

private:
  struct placed_header {
    hash256 hash;
    position parent;
    /// A far ancestor, placed so that any ancestor is a logarithmic number of steps away.
    position jump;
    block_height height;
  };

  std::size_t slot_of(const hash256& hash) const;

  std::deque<placed_header> headers_;
  /// Open addressing, at most half full.
  std::vector<position> slots_;
  position highest_ = genesis;
};

}  // namespace dovetail

#pragma once

#include "storage/follow/position.hpp"
#include "storage/payments/cursor.hpp"

namespace dovetail::payments {

/// Makes cursors from one node's headers, and judges them against those. Use it within one
/// snapshot.
class header_chain {
public:
  header_chain(query::reader& source, node_id node, std::uint32_t network)
      : source_{&source}, node_{node}, network_{network} {}

  /// Nothing beyond the tip or before genesis.
  std::optional<hash256> hash_at(block_height height);
  /// `at` is at most at the tip.
  cursor cursor_at(const place& at);

  follow::position position_of(const cursor& given);
  follow::fork fork_of(const cursor& given);

private:
  query::reader* source_;
  node_id node_;
  std::uint32_t network_;
  std::map<block_height, std::optional<hash256>> hashes_;
};

}  // namespace dovetail::payments

#pragma once

#include "storage/payments/cursor.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail::payments {

/// Makes cursors from one node's headers, and judges them against those. Use it within one
/// snapshot.
class header_chain {
public:
  header_chain(query::reader& source, const query::stored_node& node, std::uint32_t network)
      : source_{&source}, node_{node.id}, tip_{node.chain.tip.height}, network_{network} {}

  /// Nothing beyond the tip or before genesis.
  std::optional<hash256> hash_at(block_height height);
  /// `at` is at most at the tip.
  cursor cursor_at(const place& at);

  enum class relation {
    on_chain,
    /// The chain ends below it, and nothing says that it will not get there.
    ahead,
    /// The chain has another block at a height that it names, or has lost its block.
    forked,
  };
  relation relation_to(const cursor& given);
  /// A height up to which a forked cursor's branch is known to be this chain.
  block_height fork_height(const cursor& given);

private:
  /// Stale blocks are followed back this far, after which a cursor's ancestors have to do.
  static constexpr int stale_blocks_max = 1000;

  bool saw_removed(const hash256& hash);
  block_height fork_by_stored_blocks(const cursor& given);

  query::reader* source_;
  node_id node_;
  block_height tip_;
  std::uint32_t network_;
  std::map<block_height, std::optional<hash256>> hashes_;
};

}  // namespace dovetail::payments

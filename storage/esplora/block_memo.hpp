#pragma once

#include <mutex>

#include "storage/read/reader/reader.hpp"

namespace dovetail::esplora {

/// What only reading a whole block, and the headers before it, can tell.
struct block_figures {
  hash256 block;
  std::uint32_t median_time = 0;
  std::int64_t weight = 0;
  /// These four leave out the coinbase.
  std::int64_t inputs = 0;
  std::int64_t outputs = 0;
  query::amount_sum output_value;
  std::int64_t with_witness = 0;
};

/// The figures of the blocks that were asked for lately, since every sync of a BDK wallet asks for
/// the newest ten. A block's hash fixes them, so they never go stale. Any thread may call it.
class block_memo {
public:
  /// `block` is on the node's chain, or on a stored branch of it.
  block_figures figures_of(query::reader& source, node_id node, const query::stored_block& block);

private:
  std::mutex mutex_;
  /// By height, so that neighbours never push each other out.
  std::array<block_figures, 1'024> slots_;
};

}  // namespace dovetail::esplora

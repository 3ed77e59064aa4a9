#pragma once

#include <boost/container/small_vector.hpp>

#include "messages/chain/block.hpp"
#include "storage/core/block_pieces.hpp"
#include "storage/write/prepared_block.hpp"

namespace dovetail::storage {

struct prepared_block {
  /// With room for a lone coinbase: early chains are mostly such blocks, and memory that one
  /// thread allocates and another frees is slow.
  template <class Item>
  using list = boost::container::small_vector<Item, 4>;

  shared_bytes raw;
  block_height height = 0;
  block_header header;
  hash256 hash;
  /// Where each transaction starts in `raw`, then where the last one ends.
  list<std::uint32_t> offsets;
  /// From `append_digests`. Whole keys would add a third to the memory of every waiting block.
  list<std::uint64_t> digests;
  /// What is stored of its merkle tree.
  bytes merkle_tree;
  /// From `compress_body`: empty if the block is to be stored plain.
  bytes compressed;

  std::size_t transaction_count() const { return offsets.size() - 1; }
  byte_view offset_table() const {
    return {reinterpret_cast<const std::uint8_t*>(offsets.data()),
            offsets.size() * sizeof(std::uint32_t)};
  }
  block_body body() const { return {offset_table(), *raw, merkle_tree}; }
  byte_view transaction(std::size_t index) const {
    return byte_view{*raw}.subspan(offsets[index], offsets[index + 1] - offsets[index]);
  }
};

/// As `prepare_block`, which always tries to compress. A block that is only checked needs none.
std::shared_ptr<const prepared_block> prepare_block_as(body_form form, const shared_bytes& raw,
                                                       block_height height);

}  // namespace dovetail::storage

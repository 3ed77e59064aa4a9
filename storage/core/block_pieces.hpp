#pragma once

// From a block's body to its rows of `block_piece`.

#include <functional>

#include "storage/core/block_layout.hpp"

namespace dovetail::storage {

struct block_body {
  byte_view offset_table;
  byte_view block;
  byte_view merkle_tree;

  std::size_t size() const { return offset_table.size() + block.size() + merkle_tree.size(); }
};

/// Whether a block of this size is tried at all. The smallest have nothing that repeats.
bool may_compress(std::size_t block_bytes);
/// The pieces of the compressed body, end to end and without checksums; none if it does not
/// shrink. `hints` are the block's `repeat_hints`. Safe on any thread.
bytes compress_body(const block_body& body, std::span<const std::uint32_t> hints);

/// Gives each sealed piece to `take`, in `buffer`, which it may exchange for another. They are
/// those of `compressed`, unless that is empty.
void cut_into_pieces(const block_place& place, const block_body& body, byte_view compressed,
                     bytes& buffer, const std::function<void(std::int64_t id)>& take);

}  // namespace dovetail::storage

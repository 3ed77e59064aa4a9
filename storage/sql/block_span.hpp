#pragma once

#include "storage/read/node_view.hpp"

namespace dovetail::query {

/// Some transactions of one node's chain, and the order in which they are gone through.
struct block_span {
  height_range heights;
  /// Of the blocks' timestamps, which need not rise with their heights.
  transaction_range times;
  /// Only the transaction at this index of each block.
  std::optional<std::uint32_t> index;
  direction way = direction::forwards;

  bool has_time(std::int64_t time) const { return times.first <= time && time <= times.last; }
  bool limits_time() const { return times.first > 0 || times.last < transaction_range{}.last; }
  /// Those of a block's transactions that are in the span, which may be none.
  transaction_range ids_in(const stored_block& block) const;

  /// Takes the next saved block out of `heights`, whatever its time.
  std::optional<stored_block> take_block(node_view& view);
  /// Shrinks `heights` to the lowest and highest saved block that is within `times`.
  void narrow_by_time(node_view& view);
  /// How many transactions it has.
  std::int64_t count(node_view& view) const;
  /// Its blocks that are not saved.
  height_set missing(reader& source, const stored_node& node) const;
};

}  // namespace dovetail::query

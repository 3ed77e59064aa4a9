#include "storage/sql/block_span.hpp"

#include "storage/core/database.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::query {
namespace {

/// A row of the lowest height, the highest, and the counts of blocks and of transactions.
storage::statement outline_of(const block_span& span, node_view& view) {
  auto row = view.source().connection().query(
      "SELECT min(height), max(height), count(*), sum(transaction_count)"
      " FROM block CROSS JOIN node_block ON block_internal_id = internal_id"
      " WHERE internal_id BETWEEN ? AND ? AND timestamp BETWEEN ? AND ? AND node_internal_id = ?",
      storage::block_id_floor(span.heights.first),
      storage::block_id_floor(std::int64_t{span.heights.last} + 1), span.times.first,
      span.times.last, view.node().id);
  row.step();
  return row;
}

}  // namespace

transaction_range block_span::ids_in(const stored_block& block) const {
  if (!heights.contains(block.height) || !has_time(block.header.timestamp)) return {1, 0};
  if (!index) return block.transactions();
  const transaction_id only = block.first_transaction + *index;
  return {only, std::min(only, block.last_transaction())};
}

std::optional<stored_block> block_span::take_block(node_view& view) {
  if (heights.empty()) return {};
  const bool is_rising = way == direction::forwards;
  auto block =
      view.source().nearest_block(view.node().id, is_rising ? heights.first : heights.last, way);
  if (!block || !heights.contains(block->height)) {
    heights = {};
    return {};
  }
  heights = is_rising ? height_range{block->height + 1, heights.last}
                      : height_range{heights.first, block->height - 1};
  return block;
}

void block_span::narrow_by_time(node_view& view) {
  if (!limits_time()) return;
  const auto row = outline_of(*this, view);
  heights = row.is_null(0) ? height_range{}
                           : height_range{static_cast<block_height>(row.integer(0)),
                                          static_cast<block_height>(row.integer(1))};
}

std::int64_t block_span::count(node_view& view) const {
  return outline_of(*this, view).integer(index ? 2 : 3);
}

height_set block_span::missing(reader& source, const stored_node& node) const {
  constexpr block_height headers_at_once = 10'000;
  height_set unsaved =
      node.chain.saved.missing_from({heights.first, std::min(heights.last, node.chain.tip.height)});
  if (!limits_time()) return unsaved;
  height_set in_time;
  for (const height_range gap : unsaved.ranges()) {
    for (block_height first = gap.first; first <= gap.last; first += headers_at_once) {
      const height_range some{first, std::min(gap.last, first + headers_at_once - 1)};
      try {
        block_height height = first;
        for (const block_header& header : headers_of(source, node.id, some)) {
          if (has_time(header.timestamp)) in_time.insert({height, height});
          ++height;
        }
      } catch (const not_found&) {
        // A block whose header is not stored may be of any time.
        in_time.insert(some);
      }
    }
  }
  return in_time;
}

}  // namespace dovetail::query

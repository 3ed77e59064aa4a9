// The part of `reader` that reads blocks.

#include "storage/read/reader/reader_state.hpp"

namespace dovetail::query {
namespace {

std::optional<stored_block> block_with_id(storage::block_reader& blocks,
                                          std::optional<std::int64_t> id) {
  const auto row = id ? blocks.record(*id) : std::nullopt;
  if (!row) return {};
  return stored_block{row->place, row->hash, row->header, row->size_bytes};
}

}  // namespace

std::optional<stored_block> reader::block(std::int64_t id) {
  looked_at().add(key_of_height(storage::height_of(id)));
  return block_with_id(state_->now().blocks, id);
}

std::optional<stored_block> reader::block(const hash256& hash) {
  looked_at().add(key_of_hash(hash));
  return block_with_id(state_->now().blocks, storage::find_block(connection(), hash));
}

std::optional<stored_block> reader::first_block_in(transaction_range block_ids) {
  return block_with_id(
      state_->now().blocks,
      connection().integer("SELECT min(internal_id) FROM block WHERE internal_id BETWEEN ? AND ?",
                           block_ids.first, block_ids.last));
}

std::optional<stored_block> reader::nearest_block(node_id node, block_height from, direction way) {
  return block_with_id(state_->now().blocks, nearest_link(node, from, way));
}

std::optional<block_place> reader::place_of(transaction_id id) {
  if (id >= first_mempool_id) return {};
  return state_->now().blocks.locate(id);
}

bytes reader::raw_block(const stored_block& saved) { return state_->now().blocks.raw(saved); }

void reader::raw_block(const stored_block& saved, const std::function<void(byte_view)>& take) {
  state_->now().blocks.raw(saved, take);
}

}  // namespace dovetail::query

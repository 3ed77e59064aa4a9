#include "storage/write/summary_builder.hpp"

namespace dovetail::storage {

msg::node_changes& summary_builder::of(node_id node) {
  return nodes_.try_emplace(node, msg::node_changes{node}).first->second;
}

bool summary_builder::has_room_for(std::size_t size) {
  using limits = msg::commit_summary;
  bytes_ += size;
  largest_ = std::max(largest_, size);
  if (!carries_bytes_ || bytes_ - largest_ > limits::bytes_max ||
      events_ >= limits::mempool_events_max || summary_.blocks.size() >= limits::blocks_max) {
    give_up_on_detail();
  }
  return !summary_.much_changed;
}

void summary_builder::give_up_on_detail() {
  if (std::exchange(summary_.much_changed, true)) return;
  summary_.blocks.clear();
  for (auto& [node, changes] : nodes_) changes.mempool.clear();
}

void summary_builder::touch_block(const block_ref& block, const shared_bytes& raw) {
  if (has_room_for(raw->size())) summary_.blocks.push_back({block.height, block.hash, {raw}});
}

void summary_builder::touch_block(block_id id) {
  if (!has_room_for(0)) return;
  auto row = connection_.query("SELECT hash, size_bytes FROM block WHERE internal_id = ?", id);
  if (!row.step()) return;
  const hash256 hash = row.hash(0);
  if (std::ranges::count(summary_.blocks, hash, &msg::touched_block::hash) > 0) return;
  if (!has_room_for(static_cast<std::size_t>(row.integer(1)))) return;
  block_reader blocks{connection_};
  const auto raw = std::make_shared<const bytes>(blocks.raw(blocks.extent(id).value()));
  summary_.blocks.push_back({height_of(id), hash, {raw}});
}

void summary_builder::note(node_id node, const hash256& txid, msg::mempool_move move,
                           byte_view raw) {
  // Even without the detail, the summary says which nodes changed.
  msg::node_changes& changes = of(node);
  if (!has_room_for(raw.size())) return;
  // One that was mined is bounded by its block.
  events_ += raw.empty() ? 0 : 1;
  const auto copy = raw.empty() ? nullptr : std::make_shared<const bytes>(raw.begin(), raw.end());
  changes.mempool.push_back({txid, move, {copy}});
}

msg::commit_summary summary_builder::take() {
  for (auto& [node, changes] : std::exchange(nodes_, {}))
    summary_.nodes.push_back(std::move(changes));
  bytes_ = largest_ = events_ = 0;
  return std::exchange(summary_, {});
}

}  // namespace dovetail::storage

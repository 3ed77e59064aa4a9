// The part of `reader` that reads nodes' chains. Links have no checksum. But saved ranges and
// header chains do, and between them they say exactly which links there must be.

#include "storage/core/node_reader.hpp"
#include "storage/read/reader/reader_state.hpp"

namespace dovetail::query {

const node_progress& reader::state::chain_of(node_id node) {
  static const node_progress no_chain;
  const auto& all = nodes();
  const auto found = std::ranges::find(all, node, &stored_node::id);
  return found == all.end() ? no_chain : found->chain;
}

std::optional<hash256> reader::state::header_hash(node_id node, block_height height) {
  if (height < 0 || height > chain_of(node).tip.height) return {};
  return storage::read_every_hash(connection, node, {height, height}).front();
}

std::optional<std::int64_t> reader::state::link_at(node_id node, block_height height) {
  auto& last = now().last_links[node];
  if (last && storage::height_of(*last) == height) return last;
  const std::int64_t floor = storage::block_id_floor(height);
  const auto link = storage::linked_block(connection, node, height);
  bool sound = link.has_value() == chain_of(node).saved.contains(height);
  if (sound && link) {
    // If only one block is stored at this height, the link must be to it, and no hash need be
    // compared.
    const bool is_alone =
        connection.integer("SELECT sum(internal_id - ?) FROM block WHERE height = ?", floor,
                           height) == 1 &&
        *link == floor + 1;
    sound = is_alone || connection.integer("SELECT 1 FROM block WHERE internal_id = ? AND hash = ?",
                                           *link, header_hash(node, height).value_or(hash256{}));
  }
  if (!sound) {
    connection.damaged("a node's link at height " + std::to_string(height) + " is wrong");
  }
  return last = link;
}

node_progress reader::progress(node_id node) {
  node_progress chain = state_->chain_of(node);
  chain.node = node;
  return chain;
}

std::optional<hash256> reader::header_hash(node_id node, block_height height) {
  return state_->header_hash(node, height);
}

bool reader::accepts_block(node_id node, std::int64_t block_id) {
  return state_->link_at(node, storage::height_of(block_id)) == block_id;
}

std::optional<std::int64_t> reader::nearest_link(node_id node, block_height from, direction way) {
  const auto& ranges = state_->chain_of(node).saved.ranges();
  if (way == direction::forwards) {
    const auto range = std::ranges::lower_bound(ranges, from, {}, &height_range::last);
    if (range == ranges.end()) return {};
    return state_->link_at(node, std::max(from, range->first));
  }
  const auto past = std::ranges::upper_bound(ranges, from, {}, &height_range::first);
  if (past == ranges.begin()) return {};
  return state_->link_at(node, std::min(from, std::prev(past)->last));
}

}  // namespace dovetail::query

#include "storage/read/node_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/text.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/reader/wide_copies.hpp"
#include "storage/read/reader/work.hpp"

namespace dovetail::query {

std::vector<stored_node> followed_nodes(reader& source) {
  auto nodes = source.nodes();
  std::erase_if(nodes, [](const stored_node& node) { return !node.standing.followed; });
  return nodes;
}

stored_node choose_node(reader& source, const std::optional<std::string>& name) {
  const auto nodes = source.nodes();
  if (nodes.empty()) throw not_found{"the database has no node yet: start 'dovetail run'"};
  if (const auto followed = followed_nodes(source); !name && followed.size() == 1) {
    return followed.front();
  }
  std::vector<std::string> names;
  for (const auto& node : nodes) {
    if (name && node.name == trim(*name)) return node;
    names.push_back(printable(node.name) + (node.standing.followed ? "" : " (no longer followed)"));
  }
  const std::string problem =
      name ? fmt::format("no node is called {}", in_quotes(*name)) : "this needs one node's view";
  throw unknown_node{fmt::format("{}: choose one of {}", problem, fmt::join(names, ", "))};
}

bool lacks_only_newest(const node_progress& chain) {
  constexpr block_height arriving_blocks_max = 6;
  const height_set missing = chain.missing();
  return chain.tip.height >= 0 && (missing.empty() || missing.ranges().front().first >
                                                          chain.tip.height - arriving_blocks_max);
}

std::optional<block_place> node_view::accepted_place(transaction_id id) {
  const auto block = source_->place_of(id);
  if (!block) return {};
  if (block->id != last_block_) {
    last_block_accepted_ = source_->accepts_block(node_.id, block->id);
    last_block_ = block->id;
  }
  return last_block_accepted_ ? block : std::nullopt;
}

std::optional<position> node_view::position_of(const transaction_copy& copy) {
  if (!copy.mined()) {
    if (!source_->in_mempool(node_.id, copy.hash)) return {};
    return position{position::mempool, copy.id - first_mempool_id};
  }
  const auto block = accepted_place(copy.id);
  if (!block) return {};
  return position{block->height, copy.id - block->first_transaction};
}

std::optional<transaction_copy> node_view::load(transaction_id id) {
  if (id < first_mempool_id && !accepted_place(id)) return {};
  auto copy = source_->load(id);
  if (copy && !position_of(*copy)) return {};
  return copy;
}

std::optional<transaction_copy> node_view::find(const hash256& txid) {
  std::optional<transaction_copy> earliest;
  position earliest_at;
  for (auto& copy : copies_of(*source_, txid)) {
    const auto at = position_of(copy);
    if (!at || (earliest && earliest_at < *at)) continue;
    earliest = std::move(copy);
    earliest_at = *at;
  }
  return earliest;
}

position node_view::coin_position(const transaction_copy& copy) {
  position latest = position_of(copy).value();
  if (!copy.view.is_coinbase() || !source_->may_repeat(copy.id)) return latest;
  for (const auto& other : copies_of(*source_, copy.hash)) {
    latest = std::max(latest, position_of(other).value_or(latest));
  }
  return latest;
}

// This is asked once for each script that a wide transaction touches, and again at every block. So
// it goes on from the input at which it last stopped.
bool node_view::has_unmined_parent(const transaction_copy& child) {
  const bool is_whole = node_.chain.complete();
  mined_inputs found{node_.id, node_.chain.tip, 0, !is_whole};
  if (const kept_copy* known = source_->kept(child.id)) {
    const mined_inputs& before = known->parents;
    if (before.node == node_.id &&
        source_->header_hash(node_.id, before.tip.height) == before.tip.hash) {
      found.count = before.count;
    }
  }
  const auto& order = child.view.inputs_by_outpoint();
  for (const hash256* last = nullptr; found.count < order.size(); ++found.count) {
    ++work_done();
    const hash256& parent = child.view.inputs()[order[found.count]].previous.hash;
    if (last != nullptr && *last == parent) continue;
    last = &parent;
    // A child may reach the store just before its parent does.
    if (source_->in_mempool(node_.id, parent) || (is_whole && !find(parent))) break;
  }
  if (kept_copy* known = source_->kept(child.id)) known->parents = found;
  return found.count < order.size();
}

std::optional<spend> node_view::spend_of(const outpoint& point, transaction_id near) {
  std::optional<spend> found;
  source_->offer_spending(point, near, [&](transaction_id id) {
    auto copy = load(id);
    const auto input = copy ? copy->view.input_spending(point) : std::nullopt;
    if (input) found = spend{std::move(*copy), *input};
    return input.has_value();
  });
  return found;
}

std::vector<std::optional<node_view::spender>> node_view::spenders_of(
    std::span<const outpoint> points, transaction_ranges within) {
  std::vector<std::optional<spender>> found(points.size());
  transaction_id loaded = 0;
  std::optional<transaction_copy> copy;
  position at;
  for (const auto& candidate : source_->spending(points, within)) {
    if (std::exchange(loaded, candidate.id) != candidate.id) {
      copy = load(loaded);
      if (copy) at = *position_of(*copy);
    }
    if (!copy || found[candidate.point]) continue;
    if (const auto input = copy->view.input_spending(points[candidate.point])) {
      found[candidate.point] = spender{copy->hash, at, *input};
    }
  }
  return found;
}

std::optional<transaction_copy> authchain_cursor::next() {
  auto link = view_->spend_of({head_, 0}, near_);
  if (!link) return {};
  head_ = link->spender.hash;
  near_ = link->spender.id;
  return std::move(link->spender);
}

}  // namespace dovetail::query

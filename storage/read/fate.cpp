#include "storage/read/fate.hpp"

#include <algorithm>
#include <deque>
#include <unordered_set>

#include "storage/read/departures.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/origin.hpp"

namespace dovetail::query {
namespace {

std::vector<outpoint> outpoints_of(const std::optional<transaction_copy>& spender) {
  std::vector<outpoint> points;
  if (!spender || spender->view.is_coinbase()) return points;
  for (const input_view& input : spender->view.inputs()) points.push_back(input.previous);
  return points;
}

/// Looks for the rival of a transaction that a view lacks: among the spenders of its own inputs
/// first, and then of its ancestors', the nearest first.
class rival_search {
public:
  explicit rival_search(node_view& view) : view_{view}, nodes_{source_.nodes()} {
    const auto others = std::ranges::stable_partition(
        nodes_, [&](const stored_node& node) { return node.network == view.node().network; });
    network_nodes_ = {nodes_.begin(), others.begin()};
  }

  /// What a transaction spends, if it is of the view's network and its bytes are stored or were
  /// kept when it was replaced.
  std::vector<outpoint> spent_by(const hash256& txid) {
    // Networks that share a past spend the same coins, but neither replaces the other's spends.
    if (network_nodes_.size() < nodes_.size()) {
      const auto origin = origin_of_transaction(source_, txid, nodes_);
      if (!origin || origin->network != view_.node().network) return {};
    }
    const auto stored = find_transaction(source_, txid);
    return outpoints_of(stored ? stored : from_history(txid));
  }

  std::optional<hash256> rival_for(std::vector<outpoint> spent) {
    std::size_t inputs_left = spent.size() + fate::ancestor_inputs_max;
    std::deque<hash256> ancestors;
    std::unordered_set<hash256> seen;
    while (true) {
      for (const outpoint& point : spent) {
        if (inputs_left-- == 0) return {};
        if (const auto other = view_.spend_of(point, first_mempool_id)) return other->spender.hash;
        if (seen.insert(point.hash).second) ancestors.push_back(point.hash);
      }
      if (ancestors.empty()) return {};
      spent = outpoints_of(lost_ancestor(ancestors.front()));
      ancestors.pop_front();
    }
  }

private:
  std::optional<transaction_copy> from_history(const hash256& txid) {
    for (const stored_node& node : network_nodes_) {
      if (auto copy = replaced_transaction(source_, node, txid)) return copy;
    }
    return {};
  }

  /// Nothing if the node has it, or is only waiting for its block.
  std::optional<transaction_copy> lost_ancestor(const hash256& txid) {
    const auto copies = copies_of(source_, txid);
    for (const transaction_copy& copy : copies) {
      if (view_.position_of(copy) || is_still_to_come(copy)) return {};
    }
    return copies.empty() ? from_history(txid) : copies.front();
  }

  /// A node that is behind lacks another node's blocks without having any quarrel with them.
  bool is_still_to_come(const transaction_copy& copy) {
    constexpr block_height rival_lead_max = 100;
    const auto place = source_.place_of(copy.id);
    return place && (place->height > view_.node().chain.tip.height + rival_lead_max ||
                     source_.header_hash(view_.node().id, place->height) ==
                         source_.block(place->id).value().hash);
  }

  node_view& view_;
  reader& source_ = view_.source();
  /// Those of the view's network come first.
  std::vector<stored_node> nodes_;
  std::span<const stored_node> network_nodes_;
};

/// Whether the rival that the history names is still in the view.
bool still_stands(node_view& view, const hash256& rival) {
  if (view.find(rival)) return true;
  // It may have been mined in a block that is no longer kept. A stale block would still be stored.
  if (view.node().chain.complete() || find_transaction(view.source(), rival)) return false;
  const auto left = last_departure(view.source(), view.node().id, rival);
  return !left || left->reason == "mined";
}

}  // namespace

std::string_view to_string(transaction_status status) {
  constexpr std::array names{"mined", "mempool", "replaced", "evicted", "absent"};
  return names.at(static_cast<std::size_t>(status));
}

fate fate_of(node_view& view, const hash256& txid, std::span<const outpoint> spent) {
  using enum transaction_status;
  if (auto copy = view.find(txid)) return {copy->mined() ? mined : mempool, copy};
  interest& looked_at = view.source().looked_at();
  looked_at.chains = looked_at.mempool_history = true;

  const departure left = last_departure(view.source(), view.node().id, txid).value_or(departure{});
  if (left.replaced_by && still_stands(view, *left.replaced_by))
    return {replaced, {}, left.replaced_by};
  rival_search search{view};
  const auto points =
      spent.empty() ? search.spent_by(txid) : std::vector(spent.begin(), spent.end());
  if (const auto rival = search.rival_for(points)) return {replaced, {}, rival};
  // Format 1 kept neither the bytes nor the rival, so its word cannot be checked.
  if (left.reason == "replaced" && points.empty()) return {replaced};
  return {left.reason == "evicted" ? evicted : absent};
}

}  // namespace dovetail::query

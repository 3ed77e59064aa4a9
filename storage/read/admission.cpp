#include "storage/read/admission.hpp"

#include "storage/read/lookups.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::query {
namespace {

void examine_inputs(node_view& view, const hash256& txid, std::span<const outpoint> coins,
                    admission& found) {
  const auto spenders = view.spenders_of(coins);
  std::map<hash256, std::optional<std::size_t>> output_counts;
  for (std::size_t i = 0; i < coins.size(); ++i) {
    const outpoint& coin = coins[i];
    if (const auto& rival = spenders[i]; rival && rival->txid != txid) {
      found.blocked = {coin, rival->txid, !rival->at.mined()};
      if (rival->at.mined()) return;
      continue;
    }
    const auto [outputs, is_new] = output_counts.try_emplace(coin.hash);
    if (const auto parent = is_new ? view.find(coin.hash) : std::nullopt) {
      outputs->second = parent->view.outputs().size();
    }
    if (!outputs->second) {
      found.unknown_coins.push_back(coin);
    } else if (coin.index >= *outputs->second) {
      found.blocked = {coin};
      return;
    }
  }
}

}  // namespace

admission admission_of(reader& source, node_id node, const hash256& txid,
                       std::span<const outpoint> inputs) {
  const auto nodes = source.nodes();
  const auto stored = std::ranges::find(nodes, node, &stored_node::id);
  if (stored == nodes.end()) return {};
  node_view view{source, *stored};
  admission found{.tip = stored->chain.tip.hash,
                  .is_whole = stored->standing.current() && stored->chain.complete(),
                  .examined = !inputs.empty()};
  if (const auto copy = view.find(txid)) {
    found.held = copy->mined() ? admission::place::chain : admission::place::mempool;
  } else if (found.examined) {
    examine_inputs(view, txid,
                   inputs.first(std::min(inputs.size(), admission::inputs_examined_max)), found);
  }
  return found;
}

std::vector<coin_value> values_of(reader& source, std::span<const outpoint> coins) {
  std::vector<coin_value> values;
  std::optional<transaction_copy> parent;
  for (const outpoint& coin : coins) {
    if (!parent || parent->hash != coin.hash)
      parent = find_any_copy(source, coin.hash, first_mempool_id);
    if (!parent) break;
    const auto& outputs = parent->view.outputs();
    values.push_back({coin, coin.index < outputs.size() ? outputs[coin.index].value : 0});
  }
  return values;
}

}  // namespace dovetail::query

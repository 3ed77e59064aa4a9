#include "storage/read/scope.hpp"

#include "storage/read/account/account.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/maturity.hpp"

namespace dovetail::query {
namespace {

bool view_accepts(node_view& view, const transaction_copy& copy) {
  return view.position_of(copy) || view.find(copy.hash);
}

/// Those of one network's followed nodes that are on the branch with the highest tip. Rival
/// branches of equal height all count.
std::vector<stored_node> trusted_of(reader& source, std::vector<stored_node> nodes) {
  const auto is_current = [](const stored_node& node) { return node.standing.current(); };
  if (std::ranges::any_of(nodes, is_current)) std::erase_if(nodes, std::not_fn(is_current));
  block_height top = -1;
  for (const stored_node& node : nodes) top = std::max(top, node.chain.tip.height);
  std::vector<stored_node> trusted;
  for (const stored_node& node : nodes) {
    const block_ref& tip = node.chain.tip;
    const auto leads_it = [&](const stored_node& leader) {
      return leader.chain.tip.height == top &&
             source.header_hash(leader.id, tip.height) == tip.hash;
    };
    if (tip.height == top || std::ranges::any_of(nodes, leads_it)) trusted.push_back(node);
  }
  return trusted;
}

}  // namespace

void scope::add(reader& source, const stored_node& node) {
  views_[node.network].emplace_back(source, node);
  ids_.insert(node.id);
}

scope scope::of(reader& source, const std::set<node_id>& named) {
  scope result;
  for (const stored_node& node : source.nodes()) {
    if (named.contains(node.id)) result.add(source, node);
  }
  return result;
}

scope scope::by_default(reader& source) {
  std::map<std::string, std::vector<stored_node>> networks;
  for (const stored_node& node : followed_nodes(source)) networks[node.network].push_back(node);
  scope result;
  for (const auto& [name, nodes] : networks) {
    for (const stored_node& node : trusted_of(source, nodes)) result.add(source, node);
  }
  return result;
}

template <class Test>
bool scope::any_view(const Test& passes) {
  return std::ranges::any_of(
      views_, [&](auto& network) { return std::ranges::any_of(network.second, passes); });
}

bool scope::accepts(const transaction_copy& copy) {
  return any_view([&](node_view& view) { return view_accepts(view, copy); });
}

std::optional<transaction_copy> scope::find(const hash256& txid) {
  if (views_.empty()) return {};
  for (transaction_copy& copy : copies_of(views_.begin()->second.front().source(), txid)) {
    if (any_view([&](node_view& view) { return view.position_of(copy).has_value(); }))
      return std::move(copy);
  }
  return {};
}

transaction_copy scope::copy_in_view(const transaction_copy& any) {
  if (any_view([&](node_view& view) { return view.position_of(any).has_value(); })) return any;
  return find(any.hash).value_or(any);
}

bool scope::is_immature(const transaction_copy& payer, std::uint32_t output_index) {
  const coin_kind kind = kind_of_output(payer.view, output_index);
  return kind != coin_kind::ordinary && any_view([&](node_view& view) {
           view.source().looked_at().chains = true;
           const auto own = view.find(payer.hash);
           return own && query::is_immature(kind, view.coin_position(*own), view.node());
         });
}

bool scope::is_unspent(const transaction_copy& payer, std::uint32_t output_index) {
  if (is_overlong(payer.view.outputs().at(output_index))) return false;
  const auto has_payer = [&](node_view& view) { return view_accepts(view, payer); };
  const auto has_spender = [&](node_view& view) {
    return view.spend_of({payer.hash, output_index}, payer.id).has_value();
  };
  bool accepted = false;
  for (auto& [name, views] : views_) {
    if (std::ranges::none_of(views, has_payer)) continue;
    if (std::ranges::any_of(views, has_spender)) return false;
    accepted = true;
  }
  return accepted;
}

std::optional<std::vector<transaction_id>> scope::payers_of_unspent(const output_match& match) {
  std::vector<transaction_id> ids;
  for (auto& [name, views] : views_) {
    for (node_view& view : views) {
      const auto held = account::from_ledger(view, match);
      if (!held) return {};
      std::optional<stored_block> block;
      for (account::coin_cursor coins{*held, direction::forwards};
           const coin* each = coins.next();) {
        if (!match.matches(each->output())) continue;
        if (each->at.mined() && (!block || block->height != each->at.height))
          block = view.source().nearest_block(view.node().id, each->at.height, direction::forwards);
        transaction_id id = each->at.index +
                            (each->at.mined() ? block.value().first_transaction : first_mempool_id);
        // Look-ups list a transaction at its first copy. The ledger settles without any news to
        // subscribers, so the order must not depend on which of the two answers.
        if (view.source().with_txid(each->point.hash).size() > 1)
          id = find_transaction(view.source(), each->point.hash).value().id;
        if (ids.empty() || ids.back() != id) ids.push_back(id);
      }
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

std::vector<authchain> scope::authchains(const hash256& base,
                                         const std::function<void(std::size_t)>& on_step) {
  // A node that has yet to see the last few steps is not a rival.
  const auto leads_to = [](const authchain& shorter, const authchain& longer) {
    return shorter.size() <= longer.size() && longer[shorter.size() - 1] == shorter.back();
  };
  std::vector<authchain> rivals;
  for (auto& [name, views] : views_) {
    for (node_view& view : views) {
      if (!view.find(base)) continue;
      authchain chain{base};
      for (authchain_cursor cursor{view, base}; cursor.next(); on_step(chain.size())) {
        chain.push_back(cursor.head());
      }
      std::erase_if(rivals, [&](const authchain& other) { return leads_to(other, chain); });
      if (std::ranges::none_of(rivals, [&](const auto& other) { return leads_to(chain, other); })) {
        rivals.push_back(std::move(chain));
      }
    }
  }
  std::ranges::stable_sort(rivals, std::greater{}, &authchain::size);
  return rivals;
}

}  // namespace dovetail::query

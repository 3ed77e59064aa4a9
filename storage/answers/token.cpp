#include <fmt/format.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>

#include "messages/chain/registry.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"
#include "storage/answers/parts.hpp"

namespace dovetail::query {
namespace {

bool is_unspendable(byte_view locking_bytecode) {
  return classify_script(locking_bytecode).type == script_type::data_carrier;
}

/// A category is named after the transaction whose output 0 its genesis spends.
json genesis_json(node_view& view, const hash256& category) {
  const auto link = view.spend_of({category, 0});
  const auto match = output_match::token(category);
  if (!link || !match.matches_any(link->spender.view)) return {};
  token_tally created;
  for (const auto& output : link->spender.view.outputs()) {
    if (match.matches(output)) created.add(*split_output(output).token);
  }
  json row{{"transaction_hash", link->spender.hash.hex()},
           {"height", height_json(view.position_of(link->spender).value())}};
  created.add_columns(row);
  return row;
}

struct authchain_end {
  /// Nothing if the node does not have even the base.
  std::optional<transaction_copy> head;
  std::int64_t length = 1;
  /// The last that announces a registry.
  std::optional<transaction_copy> publisher;
};

authchain_end follow_authchain(node_view& view, const hash256& category) {
  authchain_end end{view.find(category)};
  for (authchain_cursor chain{view, category};; ++end.length) {
    if (end.head && published_registry(end.head->view)) end.publisher = end.head;
    auto next = chain.next();
    if (!next) return end;
    end.head = std::move(next);
  }
}

void list_authchain(node_view& view, const hash256& category, list_window listed,
                    const row_taker& take) {
  authchain_cursor chain{view, category};
  auto step = view.find(category);
  for (std::size_t index = 0; index < listed.end; ++index) {
    if (listed.contains(index)) {
      json row{{"transaction_hash", chain.head().hex()},
               {"publishes_registry", step && published_registry(step->view)}};
      if (step) row["height"] = height_json(view.position_of(*step).value());
      take(std::move(row));
    }
    step = chain.next();
    if (!step) return;
  }
}

json registry_json(node_view& view, const transaction_copy& publisher) {
  const registry_publication registry = published_registry(publisher.view).value();
  json urls = json::array();
  for (const std::string_view url : registry.urls) urls.push_back(printable(url));
  return {{"transaction_hash", publisher.hash.hex()},
          {"height", height_json(view.position_of(publisher).value())},
          {"hash", to_hex(registry.hash)},
          {"urls", std::move(urls)}};
}

json authhead_json(node_view& view, const authchain_end& chain, const std::optional<network>& net) {
  const auto& head = chain.head;
  if (!head) return {};
  json row{{"transaction_hash", head->hash.hex()},
           {"height", height_json(view.position_of(*head).value())},
           {"authchain_length", chain.length}};
  const auto& outputs = head->view.outputs();
  const byte_view identity =
      outputs.empty() ? byte_view{} : split_output(outputs[0]).locking_bytecode;
  row["locking_bytecode"] = to_hex(identity);
  row["address"] = address_json(identity, net);
  row["is_burned"] = is_unspendable(identity);
  return row;
}

using holder_tallies = boost::unordered_flat_map<std::string, token_tally>;

/// The largest fungible balances first, then the most NFTs.
void list_holders(const holder_tallies& holders, const std::optional<network>& net,
                  list_window window, const row_taker& take) {
  using holder = const holder_tallies::value_type*;
  std::vector<holder> ranked;
  ranked.reserve(holders.size());
  for (const auto& each : holders) ranked.push_back(&each);
  std::partial_sort(
      ranked.data(), ranked.data() + std::min(ranked.size(), window.end),
      ranked.data() + ranked.size(), [](holder one, holder other) {
        return std::tie(other->second.fungible.value, other->second.nonfungible, one->first) <
               std::tie(one->second.fungible.value, one->second.nonfungible, other->first);
      });
  for (const holder each : window.of(std::span{ranked})) {
    const byte_view script = as_byte_view(each->first);
    json row{{"locking_bytecode", to_hex(script)}, {"address", address_json(script, net)}};
    each->second.add_columns(row);
    take(std::move(row));
  }
}

struct token_supply {
  token_tally all;
  holder_tallies holders;
};

token_supply count_supply(node_view& view, const hash256& category) {
  token_supply supply;
  std::string holder;
  unspent_cursor coins{view, output_match::token(category)};
  while (const coin* each = coins.next()) {
    const auto [token, script] = split_output(each->output());
    if (!each->spendable) continue;
    supply.all.add(*token);
    supply.holders[holder.assign(as_text(script))].add(*token);
  }
  return supply;
}

void list_nonfungible(node_view& view, const hash256& category, const std::optional<network>& net,
                      list_window listed, const row_taker& take) {
  if (listed.first >= listed.end) return;
  unspent_cursor coins{view, output_match::token(category)};
  std::size_t index = 0;
  while (const coin* each = index < listed.end ? coins.next() : nullptr) {
    if (!each->spendable || !split_output(each->output()).token->capability) continue;
    if (listed.contains(index++)) take(coin_json(*each, net));
  }
}

}  // namespace

json token_answer(reader& source, std::string_view category, const context& asked) {
  const reader::snapshot current{source};
  const hash256 hash = parse_hash(category, "a token category");
  node_view view{source, choose_node(source, asked.node)};
  const auto net = source.network_named(view.node().network, asked.networks);
  const token_supply supply = count_supply(view, hash);
  if (supply.holders.empty() &&
      !transaction_cursor::paying(source, output_match::token(hash), {.view = &view}).next()) {
    throw not_found{fmt::format("{} has no token of category {}{}", printable(view.node().name),
                                hash.hex(), shortfall_text({&view.node(), 1}))};
  }
  json answer{{"token_category", hash.hex()}};
  answer.update(view_json(view.node()));
  answer["genesis"] = genesis_json(view, hash);
  const authchain_end chain = follow_authchain(view, hash);
  answer["authhead"] = authhead_json(view, chain, net);
  add_list(answer, "authchain", asked, [&](const row_taker& take) {
    list_authchain(view, hash, asked.window("authchain"), take);
  });
  answer["registry"] = chain.publisher ? registry_json(view, *chain.publisher) : json();
  supply.all.add_columns(answer["supply"]);
  answer["holder_count"] = supply.holders.size();
  add_list(answer, "holders", asked, [&](const row_taker& take) {
    list_holders(supply.holders, net, asked.window("holders"), take);
  });
  list_window listed = asked.window("nonfungible_tokens");
  listed.end = std::min<std::size_t>(listed.end, supply.all.nonfungible);
  add_list(answer, "nonfungible_tokens", asked,
           [&](const row_taker& take) { list_nonfungible(view, hash, net, listed, take); });
  return answer;
}

}  // namespace dovetail::query

#include <fmt/format.h>

#include <algorithm>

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

json authhead_json(node_view& view, const hash256& category, const std::optional<network>& net) {
  authchain_cursor chain{view, category};
  std::int64_t length = 1;
  while (chain.next()) ++length;
  const auto head = view.find(chain.head());
  if (!head) return {};
  json row{{"transaction_hash", head->hash.hex()},
           {"height", height_json(view.position_of(*head).value())},
           {"authchain_length", length}};
  const auto& outputs = head->view.outputs();
  const byte_view identity =
      outputs.empty() ? byte_view{} : split_output(outputs[0]).locking_bytecode;
  row["locking_bytecode"] = to_hex(identity);
  row["address"] = address_json(identity, net);
  row["is_burned"] = is_unspendable(identity);
  return row;
}

/// The largest fungible balances first, then the most NFTs.
json holders_json(const std::map<std::string, token_tally>& holders,
                  const std::optional<network>& net, std::size_t list_max) {
  std::vector<std::pair<std::string_view, token_tally>> ranked{holders.begin(), holders.end()};
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& holder) {
    return std::pair{holder.second.fungible.value, holder.second.nonfungible};
  });
  json rows = json::array();
  for (const auto& [script, tally] : ranked) {
    if (rows.size() >= list_max) break;
    json row{{"locking_bytecode", to_hex(as_byte_view(script))},
             {"address", address_json(as_byte_view(script), net)}};
    tally.add_columns(row);
    rows.push_back(std::move(row));
  }
  return rows;
}

void add_supply(json& answer, node_view& view, const hash256& category,
                const std::optional<network>& net, std::size_t list_max) {
  token_tally supply;
  std::map<std::string, token_tally> holders;
  json nonfungible = json::array();
  unspent_cursor coins{view, output_match::token(category)};
  while (const coin* each = coins.next()) {
    const auto [token, script] = split_output(each->output());
    if (!each->is_spendable()) continue;
    supply.add(*token);
    holders[std::string{as_text(script)}].add(*token);
    if (token->capability && nonfungible.size() < list_max) {
      nonfungible.push_back(coin_json(*each, net));
    }
  }
  supply.add_columns(answer["supply"]);
  answer["holder_count"] = holders.size();
  answer["holders"] = holders_json(holders, net, list_max);
  answer["nonfungible_tokens"] = std::move(nonfungible);
}

}  // namespace

json token_answer(reader& source, std::string_view category, const context& asked) {
  const reader::snapshot current{source};
  const hash256 hash = parse_hash(category, "a token category");
  node_view view{source, choose_node(source, asked.node)};
  if (!transaction_cursor::paying(source, output_match::token(hash), {.view = &view}).next()) {
    throw not_found{fmt::format("{} has no token of category {}{}", printable(view.node().name),
                                hash.hex(), shortfall_text({&view.node(), 1}))};
  }
  const auto net = source.network_named(view.node().network, asked.networks);
  json answer{{"token_category", hash.hex()}};
  answer.update(view_json(view.node()));
  answer["genesis"] = genesis_json(view, hash);
  answer["authhead"] = authhead_json(view, hash, net);
  add_supply(answer, view, hash, net, asked.list_max);
  return answer;
}

}  // namespace dovetail::query

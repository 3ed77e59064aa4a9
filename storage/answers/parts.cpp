#include "storage/answers/parts.hpp"

#include <fmt/format.h>

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "storage/answers/typed.hpp"
#include "storage/read/double_spends.hpp"

namespace dovetail::query {

list_window context::window(std::string_view list) const {
  const std::size_t first = list_start ? list_start(list) : 0;
  return {first, first + std::min(list_max, std::numeric_limits<std::size_t>::max() - first)};
}

hash256 parse_hash(std::string_view text, std::string_view what) {
  if (const auto hash = read_hash(text)) return *hash;
  throw bad_question{fmt::format("{} is not {}: that has 64 hex digits, and {}", in_quotes(text),
                                 what, hash_fault(text))};
}

void add_list(json& answer, const char* key, const context& asked, const row_list& rows) {
  if (asked.take_list) return asked.take_list(answer, key, rows);
  json& list = answer[key] = json::array();
  rows([&](json row) { list.push_back(std::move(row)); });
}

json amount_json(const amount_sum& sum) {
  if (const auto narrow = sum.narrow()) return *narrow;
  const auto positive = static_cast<std::uint64_t>(sum.value);
  if (positive == sum.value) return positive;
  return fmt::to_string(sum.value);
}

json height_json(const position& at) { return at.mined() ? json(at.height) : json(); }

json address_json(byte_view locking_bytecode, const std::optional<network>& net) {
  return net ? or_null(script_to_address(locking_bytecode, *net)) : json();
}

void add_output_columns(json& row, const output_view& output, const std::optional<network>& net) {
  const auto [token, script] = split_output(output);
  const bool has_nft = token && token->capability;
  row["value_satoshis"] = output.value;
  row["locking_bytecode"] = to_hex(script);
  row["address"] = address_json(script, net);
  row["token_category"] = token ? json(token->category.hex()) : json();
  row["fungible_token_amount"] = token ? json(token->amount) : json();
  row["nonfungible_token_capability"] = has_nft ? json(to_string(*token->capability)) : json();
  row["nonfungible_token_commitment"] = has_nft ? json(to_hex(token->commitment)) : json();
}

json coin_json(const coin& unspent, const std::optional<network>& net) {
  json row{{"transaction_hash", unspent.point.hash.hex()}, {"output_index", unspent.point.index}};
  add_output_columns(row, unspent.output(), net);
  row["height"] = height_json(unspent.at);
  return row;
}

json double_spend_json(reader& source, node_id node, const hash256& txid) {
  const auto found = proof_against(source, node, txid);
  if (!found) return {};
  return {{"proof_hash", found->proof_hash.hex()},
          {"contested_transaction_hash", found->contested.hex()},
          {"outpoint_transaction_hash", found->spent.hash.hex()},
          {"outpoint_index", found->spent.index},
          {"received_at", found->received_at},
          {"proof", to_hex(found->proof)}};
}

json view_json(const stored_node& node) {
  const node_progress& extent = node.chain;
  json ranges = json::array();
  const height_set missing = extent.missing();
  for (const auto& range : missing.ranges()) {
    ranges.push_back({{"first_height", range.first}, {"last_height", range.last}});
  }
  json view{{"node_name", node.name},
            {"network", node.network},
            {"tip_height", extent.tip.height < 0 ? json() : json(extent.tip.height)},
            {"complete", extent.complete()},
            {"missing", std::move(ranges)}};
  view.update(json(dovetail::to_json(node.standing)));
  return view;
}

std::string shortfall_text(std::span<const stored_node> nodes) {
  std::string text;
  for (const auto& node : nodes) {
    if (!node.standing.current()) {
      text += fmt::format("; {} is {}", printable(node.name), to_string(node.standing));
    }
    const node_progress& extent = node.chain;
    if (extent.complete()) continue;
    text += extent.tip.height < 0
                ? fmt::format("; nothing of {}'s chain is stored yet", printable(node.name))
                : fmt::format("; blocks {} of {}'s chain are missing", to_string(extent.missing()),
                              printable(node.name));
  }
  return text;
}

std::vector<stored_node> nodes_asked(reader& source, const context& asked) {
  if (asked.node) return {choose_node(source, asked.node)};
  return followed_nodes(source);
}

std::vector<stored_node> nodes_by_preference(reader& source, const context& asked) {
  const node_id chosen = asked.node ? choose_node(source, asked.node).id : 0;
  std::vector<stored_node> nodes = source.nodes();
  std::ranges::stable_sort(nodes, std::greater{}, [&](const stored_node& node) {
    return std::tuple{node.id == chosen, node.standing.followed, node.standing.current(),
                      node.chain.complete()};
  });
  return nodes;
}

void quote_amounts(json& answer) {
  if (!answer.is_structured()) return;
  for (auto item = answer.begin(); item != answer.end(); ++item) {
    const bool is_amount = answer.is_object() && item->is_number() &&
                           (item.key().ends_with("_satoshis") || item.key().ends_with("_amount"));
    is_amount ? void(*item = item->dump()) : quote_amounts(*item);
  }
}

void token_tally::add(const token_view& token) {
  fungible += token.amount;
  if (token.capability) ++nonfungible;
}

void token_tally::add_columns(json& row) const {
  row["fungible_token_amount"] = amount_json(fungible);
  row["nonfungible_token_count"] = nonfungible;
}

}  // namespace dovetail::query

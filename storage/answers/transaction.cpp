#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/text.hpp"
#include "messages/chain/weight.hpp"
#include "messages/chain/witness.hpp"
#include "storage/answers/parts.hpp"
#include "storage/read/departures.hpp"
#include "storage/read/fate.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/maturity.hpp"
#include "storage/read/origin.hpp"
#include "storage/read/scope.hpp"

namespace dovetail::query {
namespace {

void list_inputs(const transaction_copy& copy, source_finder& sources,
                 const std::optional<network>& net, list_window listed, const row_taker& take) {
  std::size_t index = listed.first;
  for (const auto& input : listed.of(std::span{copy.view.inputs()})) {
    json witness = json::array();
    for (const auto item : witness_items(input.witness)) witness.push_back(to_hex(item));
    json row{{"input_index", index++},
             {"outpoint_transaction_hash", input.previous.hash.hex()},
             {"outpoint_index", input.previous.index},
             {"sequence_number", input.sequence},
             {"unlocking_bytecode", to_hex(input.unlocking_bytecode)},
             {"witness", std::move(witness)}};
    const auto spent = sources.output(input.previous, copy.id);
    json columns;
    add_output_columns(columns, spent.value_or(output_view{}), net);
    for (const auto& [name, value] : columns.items()) row[name] = spent ? value : json();
    take(std::move(row));
  }
}

/// Adds one node's spender to an output's list, under the entry for that input if there is one.
void add_spender(json& spent_by, const node_view::spender& spender, const stored_node& node) {
  const std::string txid = spender.txid.hex();
  for (auto& entry : spent_by) {
    if (entry["transaction_hash"] == txid) return entry["accepted_by"].push_back(node.name);
  }
  spent_by.push_back({{"transaction_hash", txid},
                      {"input_index", spender.input_index},
                      {"accepted_by", json::array({node.name})}});
}

void list_outputs(const transaction_copy& copy, std::vector<node_view>& views,
                  const std::optional<network>& net, list_window listed, const row_taker& take) {
  const auto outputs = listed.of(std::span{copy.view.outputs()});
  std::vector<outpoint> points;
  while (points.size() < outputs.size()) {
    points.push_back({copy.hash, static_cast<std::uint32_t>(listed.first + points.size())});
  }
  std::vector<std::vector<std::optional<node_view::spender>>> spenders;
  spenders.reserve(views.size());
  for (auto& view : views) spenders.push_back(view.spenders_of(points));
  for (std::size_t at = 0; at < points.size(); ++at) {
    json row{{"output_index", points[at].index}};
    add_output_columns(row, outputs[at], net);
    row["is_pegout"] = kind_of_output(copy.view, points[at].index) == coin_kind::pegout;
    json& spent_by = row["spent_by"] = json::array();
    for (std::size_t node = 0; node < views.size(); ++node) {
      if (const auto& spender = spenders[node][at])
        add_spender(spent_by, *spender, views[node].node());
    }
    take(std::move(row));
  }
}

json inclusions_json(reader& source, const hash256& txid) {
  json rows = json::array();
  for (const auto& each : inclusions_of(source, txid)) {
    rows.push_back({{"block_internal_id", each.block.id},
                    {"block_hash", source.block(each.block.id).value().hash.hex()},
                    {"height", each.block.height},
                    {"transaction_index", each.transaction_index}});
  }
  return rows;
}

/// The network of a node that has or had the transaction, even one that was not asked about.
/// Otherwise it is the one that all nodes share, if they do.
std::optional<network> network_for(reader& source, const hash256& txid, const json& standings,
                                   const context& asked) {
  const auto named = [&](const std::string& name) {
    return source.network_named(name, asked.networks);
  };
  for (const json& standing : standings) {
    if (standing["status"] != "absent") return named(standing["network"]);
  }
  const auto nodes = nodes_by_preference(source, asked);
  if (const auto origin = origin_of_transaction(source, txid, nodes)) return named(origin->network);
  const auto differ = std::ranges::adjacent_find(nodes, std::not_equal_to{}, &stored_node::network);
  return nodes.empty() || differ != nodes.end() ? std::nullopt : named(nodes.front().network);
}

}  // namespace

json standing_json(node_view& view, const hash256& txid) {
  reader& source = view.source();
  const node_progress& extent = view.node().chain;
  const auto [status, copy, rival] = fate_of(view, txid);
  const auto place = copy ? source.place_of(copy->id) : std::nullopt;
  json row = view_json(view.node());
  row["status"] = to_string(status);
  row["replaced_by"] = rival ? json(rival->hex()) : json();
  row["height"] = place ? json(place->height) : json();
  row["block_hash"] = place ? json(source.block(place->id).value().hash.hex()) : json();
  row["transaction_index"] = place ? json(copy->id - place->first_transaction) : json();
  row["confirmations"] = place ? extent.tip.height - place->height + 1 : 0;
  // Output 1 stands for them all, since a HogEx pays its peg-outs from there on.
  row["is_immature"] =
      copy && is_immature(kind_of_output(copy->view, 1), view.coin_position(*copy), view.node());
  return row;
}

json transaction_row(const hash256& txid, const transaction_view& transaction) {
  return {{"hash", txid.hex()},
          {"version", transaction.version()},
          {"locktime", transaction.locktime()},
          {"size_bytes", transaction.raw().size()},
          {"weight", weight_of(transaction)},
          {"virtual_size", vbytes_of(transaction)},
          {"witness_hash", (transaction.has_witness() ? witness_hash(transaction) : txid).hex()},
          {"is_coinbase", transaction.is_coinbase()},
          {"input_count", transaction.inputs().size()},
          {"output_count", transaction.outputs().size()}};
}

transaction_copy locate_transaction(reader& source, std::string_view txid, const context& asked) {
  const reader::snapshot current{source};
  const hash256 hash = parse_hash(txid, "a txid");
  const auto nodes = nodes_asked(source, asked);
  if (auto copy = asked.node ? std::nullopt : scope::by_default(source).find(hash))
    return std::move(*copy);
  for (const auto& node : nodes) {
    if (auto copy = node_view{source, node}.find(hash)) return std::move(*copy);
  }
  if (auto copy = find_transaction(source, hash)) return std::move(*copy);
  std::string departures;
  for (const auto& node : nodes) {
    if (auto copy = replaced_transaction(source, node, hash)) return std::move(*copy);
    if (const auto left = last_departure(source, node.id, hash); left && left->reason != "mined") {
      departures += fmt::format("; it left {}'s mempool, {}", printable(node.name), left->reason);
    }
  }
  throw not_found{fmt::format("transaction {} is not stored{}{}", hash.hex(), departures,
                              shortfall_text(nodes))};
}

json transaction_answer(reader& source, std::string_view txid, const context& asked) {
  const reader::snapshot current{source};
  const transaction_copy copy = locate_transaction(source, txid, asked);
  const auto nodes = nodes_asked(source, asked);
  std::vector<node_view> views;
  json standings = json::array();
  for (const auto& node : nodes) {
    standings.push_back(standing_json(views.emplace_back(source, node), copy.hash));
  }
  const auto net = network_for(source, copy.hash, standings, asked);
  source_finder sources{source};

  const auto stored = find_transaction(source, copy.hash);
  json answer{{"internal_id", stored ? json(stored->id) : json()}};
  answer.update(transaction_row(copy.hash, copy.view));
  answer["network"] = net ? json(net->name) : json();
  answer["fee_satoshis"] = or_null(sources.fee(copy.view, copy.id));
  answer["transparent_fee_satoshis"] = or_null(sources.transparent_fee(copy.view, copy.id));
  answer["has_mweb_part"] = has_mweb_part(source, copy.view, copy.id);
  answer["is_hogex"] = copy.view.whole().is_hogex();
  add_list(answer, "inputs", asked, [&](const row_taker& take) {
    list_inputs(copy, sources, net, asked.window("inputs"), take);
  });
  add_list(answer, "outputs", asked, [&](const row_taker& take) {
    list_outputs(copy, views, net, asked.window("outputs"), take);
  });
  answer["blocks"] = inclusions_json(source, copy.hash);
  answer["nodes"] = std::move(standings);
  json& proof = answer["double_spend_proof"];
  for (const auto& node : nodes) {
    if (proof.is_null()) proof = double_spend_json(source, node.id, copy.hash);
  }
  return answer;
}

}  // namespace dovetail::query

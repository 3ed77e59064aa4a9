#include "storage/answers/details.hpp"

#include "messages/chain/address.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"
#include "storage/answers/parts.hpp"

namespace dovetail::query {
namespace {

json output_value_json(const std::vector<output_view>& outputs) {
  amount_sum total;
  for (const output_view& output : outputs) total += output.value;
  return amount_json(total);
}

/// The pushes of an OP_RETURN output that people can read.
json messages_in(byte_view script) {
  json messages = json::array();
  script_reader instructions{script};
  while (const auto step = instructions.next()) {
    const std::string_view text = as_text(step->data);
    if (text.size() > 2 && printable(text) == text) messages.push_back(text);
  }
  return messages;
}

void describe_script(json& row, const network& net) {
  const bytes script = from_hex(row["locking_bytecode"].get_ref<const std::string&>()).value();
  const script_type type = script_type_on(net.family, script);
  row["script_type"] = to_string(type);
  if (type == script_type::data_carrier) row["messages"] = messages_in(script);
  if (row["address"].is_null()) {
    row["script_text"] = disassemble(script, net.family);
  } else if (net.family == chain_family::bch) {
    row["token_address"] = or_null(script_to_address(script, net, address_style::token_aware));
  }
}

}  // namespace

json detailed_block(reader& source, const stored_block& block, const context& asked) {
  const stored_node node = choose_node(source, asked.node);
  const auto hash_at = [&](block_height height) {
    const auto hash = source.header_hash(node.id, height);
    return hash ? json(hash->hex()) : json();
  };
  json answer = block_answer(source, block.hash.hex(), {asked.node, asked.networks, 0});
  const bool on_chain = source.header_hash(node.id, block.height) == block.hash;
  answer["confirmations"] = on_chain ? node.chain.tip.height - block.height + 1 : 0;
  answer["next_block_hash"] = on_chain ? hash_at(block.height + 1) : json();
  answer["replaced_by"] = on_chain ? json() : hash_at(block.height);
  visit_transactions(source, block, asked, [&](const transaction_view& transaction) {
    json row = transaction_row(transaction.txid(), transaction);
    row["output_value_satoshis"] = output_value_json(transaction.outputs());
    answer["transactions"].push_back(std::move(row));
  });
  return answer;
}

json detailed_transaction(reader& source, const hash256& txid, const context& asked) {
  const stored_node viewer = choose_node(source, asked.node);
  json answer = transaction_answer(source, txid.hex(), asked);
  const transaction_view transaction{*locate_transaction(source, txid.hex(), asked).raw};
  answer["output_value_satoshis"] = output_value_json(transaction.outputs());
  if (const json& height = answer["nodes"][0]["height"]; !height.is_null()) {
    const auto block = source.nearest_block(viewer.id, height, direction::forwards);
    answer["timestamp"] = block.value().header.timestamp;
  }
  for (const stored_node& node : followed_nodes(source)) {
    if (node.id == viewer.id) continue;
    node_view view{source, node};
    json standing = standing_json(view, txid);
    if (node.network == viewer.network || standing["status"] != "absent") {
      answer["nodes"].push_back(std::move(standing));
    }
  }
  return answer;
}

void describe_scripts(json& answer, const std::optional<network>& net) {
  if (!net || !answer.is_structured()) return;
  for (json& part : answer) describe_scripts(part, net);
  if (answer.contains("locking_bytecode") && answer["locking_bytecode"].is_string()) {
    describe_script(answer, *net);
  }
}

}  // namespace dovetail::query

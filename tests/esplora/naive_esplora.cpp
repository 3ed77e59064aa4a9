#include "tests/esplora/naive_esplora.hpp"

#include <numeric>

#include "messages/chain/token.hpp"

namespace dovetail::test {
namespace {

using nlohmann::json;

std::int64_t total_of(const std::vector<std::int64_t>& values) {
  return std::reduce(values.begin(), values.end());
}

json status_json(const naive_esplora::entry& one) {
  if (one.block == nullptr) return {{"confirmed", false}};
  return {{"confirmed", true},
          {"block_height", one.block->height},
          {"block_hash", one.block->hash.hex()},
          {"block_time", one.block->time()}};
}

json with_value(json object, const transaction_output& output) {
  object["value"] = output.value;
  if (const auto token = split_token(output.script).token) {
    object["token_data"] = {{"amount", std::to_string(token->amount)},
                            {"category", token->category.hex()}};
    if (token->capability)
      object["token_data"]["nft"] = {{"capability", to_string(*token->capability)},
                                     {"commitment", to_hex(token->commitment)}};
  }
  return object;
}

json output_json(const transaction_output& output) {
  return with_value({{"scriptpubkey", to_hex(locking_bytecode_of(output.script))}}, output);
}

bool pays_any(const transaction_output& output, const std::vector<bytes>& scripts) {
  const bytes script = to_bytes(locking_bytecode_of(output.script));
  return std::ranges::count(scripts, script) > 0 && script.front() != 0x6a;
}

}  // namespace

naive_esplora::naive_esplora(const simnode::node& node) {
  for (const simnode::block_id id : node.chain()) {
    const simnode::tree_block& holder = node.tree()[id];
    std::size_t index = 0;
    for (const transaction& each : block::parse(holder.raw).transactions)
      entries_.push_back({each, each.txid(), &holder, index++});
  }
  for (const auto& each : node.pool().transactions())
    entries_.push_back({transaction::copy_of(transaction_view{each.raw}), each.txid});
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    places_[entries_[at].txid] = at;
    const auto& inputs = entries_[at].whole.inputs;
    for (std::size_t input = 0; input < inputs.size(); ++input)
      spenders_[inputs[input].previous] = {at, input};
  }
}

const transaction_output& naive_esplora::source_of(const transaction_input& input) const {
  return entries_[places_.at(input.previous.hash)].whole.outputs.at(input.previous.index);
}

json naive_esplora::describe(const entry& one) const {
  const std::size_t size = one.whole.serialize().size();
  json made{{"txid", one.txid.hex()},
            {"version", one.whole.version},
            {"locktime", one.whole.locktime},
            {"size", size},
            {"weight", 3 * one.whole.serialize_stripped().size() + size},
            {"status", status_json(one)}};
  std::int64_t fee = 0;
  for (const transaction_output& output : one.whole.outputs) {
    made["vout"].push_back(output_json(output));
    fee -= output.value;
  }
  for (const transaction_input& input : one.whole.inputs) {
    const bool is_coinbase = input.previous.is_null();
    json row{{"txid", input.previous.hash.hex()},
             {"vout", input.previous.index},
             {"prevout", is_coinbase ? json{} : output_json(source_of(input))},
             {"scriptsig", to_hex(input.unlocking_bytecode)},
             {"is_coinbase", is_coinbase},
             {"sequence", input.sequence}};
    for (const bytes& item : input.witness) row["witness"].push_back(to_hex(item));
    made["vin"].push_back(std::move(row));
    fee = is_coinbase ? 0 : fee + source_of(input).value;
  }
  made["fee"] = fee;
  return made;
}

json naive_esplora::spends(const entry& one) const {
  auto all = json::array();
  for (std::uint32_t index = 0; index < one.whole.outputs.size(); ++index) {
    const auto found = spenders_.find({one.txid, index});
    json& row = all.emplace_back(json{{"spent", found != spenders_.end()}});
    if (found == spenders_.end()) continue;
    const entry& spender = entries_[found->second.first];
    row.update({{"txid", spender.txid.hex()},
                {"vin", found->second.second},
                {"status", status_json(spender)}});
  }
  return all;
}

std::array<std::vector<std::int64_t>, 2> naive_esplora::flows(
    const entry& one, const std::vector<bytes>& scripts) const {
  std::array<std::vector<std::int64_t>, 2> found;
  if (one.block != nullptr && one.block->height == 0) return found;
  for (const transaction_output& output : one.whole.outputs) {
    if (pays_any(output, scripts)) found[0].push_back(output.value);
  }
  for (const transaction_input& input : one.whole.inputs) {
    if (!input.previous.is_null() && pays_any(source_of(input), scripts))
      found[1].push_back(source_of(input).value);
  }
  return found;
}

json naive_esplora::history(const std::vector<bytes>& scripts) const {
  auto all = json::array();
  for (const entry& one : entries_) {
    const auto [paid, spent] = flows(one, scripts);
    if (paid.size() + spent.size() > 0) all.push_back(describe(one));
  }
  std::reverse(all.begin(), all.end());
  return all;
}

json naive_esplora::summary(const std::vector<bytes>& scripts) const {
  auto all = json::array();
  for (const entry& one : entries_) {
    const auto [paid, spent] = flows(one, scripts);
    if (one.block == nullptr || paid.size() + spent.size() == 0) continue;
    all.push_back({{"txid", one.txid.hex()},
                   {"height", one.block->height},
                   {"value", total_of(paid) - total_of(spent)},
                   {"time", one.block->time()},
                   {"tx_position", one.index}});
  }
  std::reverse(all.begin(), all.end());
  return all;
}

json naive_esplora::stats(const bytes& script, bool mined) const {
  std::vector<std::int64_t> all_paid;
  std::vector<std::int64_t> all_spent;
  int count = 0;
  for (const entry& one : entries_) {
    if ((one.block != nullptr) != mined) continue;
    const auto [paid, spent] = flows(one, {script});
    count += paid.size() + spent.size() > 0 ? 1 : 0;
    all_paid.insert(all_paid.end(), paid.begin(), paid.end());
    all_spent.insert(all_spent.end(), spent.begin(), spent.end());
  }
  return {{"tx_count", count},
          {"funded_txo_count", all_paid.size()},
          {"funded_txo_sum", total_of(all_paid)},
          {"spent_txo_count", all_spent.size()},
          {"spent_txo_sum", total_of(all_spent)}};
}

json naive_esplora::unspent(const bytes& script) const {
  auto all = json::array();
  for (const entry& one : std::span{entries_}.subspan(1)) {
    for (std::uint32_t index = 0; index < one.whole.outputs.size(); ++index) {
      const transaction_output& output = one.whole.outputs[index];
      if (!pays_any(output, {script}) || output.script.size() > 10'000 ||
          is_spent({one.txid, index}))
        continue;
      all.push_back(with_value(
          {{"txid", one.txid.hex()}, {"vout", index}, {"status", status_json(one)}}, output));
    }
  }
  return all;
}

json without_descriptions(json answer) {
  if (!answer.is_structured()) return answer;
  for (const char* key :
       {"scriptpubkey_asm", "scriptpubkey_type", "scriptpubkey_address", "scriptsig_asm"}) {
    if (answer.is_object()) answer.erase(key);
  }
  for (json& part : answer) part = without_descriptions(std::move(part));
  return answer;
}

}  // namespace dovetail::test

#include "tests/storage/query/naive_model.hpp"

#include <fmt/format.h>

namespace dovetail::test {
namespace {

std::string number_or_null(std::optional<std::int64_t> number) {
  return number ? std::to_string(*number) : "NULL";
}

std::string output_values(const outpoint& point, const transaction_output& output) {
  const auto [token, script] = split_token(output.script);
  const bool nft = token && token->capability;
  return fmt::format("{}, {}, {}, {}, {}, {}, {}, {}", literal(point.hash), point.index,
                     output.value, literal(script), token ? literal(token->category) : "NULL",
                     token ? std::to_string(token->amount) : "NULL",
                     nft ? fmt::format("'{}'", to_string(*token->capability)) : "NULL",
                     nft ? literal(token->commitment) : "NULL");
}

}  // namespace

const naive_model::placed* naive_model::view::find(const hash256& txid) const {
  const auto found = std::ranges::find(transactions, txid, &placed::txid);
  return found == transactions.end() ? nullptr : &*found;
}

const naive_model::placed* naive_model::view::spender_of(const outpoint& point) const {
  for (const auto& each : transactions) {
    for (const auto& input : each.content->inputs) {
      if (input.previous == point) return &each;
    }
  }
  return nullptr;
}

std::vector<naive_model::held_output> naive_model::view::unspent() const {
  std::vector<held_output> held;
  for (const auto& each : transactions) {
    for (std::uint32_t index = 0; index < each.content->outputs.size(); ++index) {
      if (spender_of({each.txid, index}) != nullptr) continue;
      held.push_back({{each.txid, index}, &each.content->outputs[index], each.coin_height});
    }
  }
  return held;
}

std::vector<hash256> naive_model::view::authchain(const hash256& base) const {
  std::vector<hash256> chain{base};
  while (const auto* next = spender_of({chain.back(), 0})) chain.push_back(next->txid);
  return chain;
}

naive_model::naive_model(random_history& history) : store_{history.store} {
  for (int index = 0; index < static_cast<int>(store_.blocks.size()); ++index) {
    const auto id = store_.writer.connection().integer(
        "SELECT internal_id FROM block WHERE hash = ?", store_.blocks[index].hash);
    if (!id) continue;
    stored_blocks[index] = *id;
    for (const auto& each : store_.blocks[index].content.transactions) stored[each.txid()] = &each;
  }
  std::map<hash256, const transaction*> known;
  for (const auto& each : history.transactions) known[each.txid()] = &each;
  for (node_id node = 1; node <= random_history::node_count; ++node) {
    views[node] = read_view(node, known);
  }
}

naive_model::view naive_model::read_view(node_id node,
                                         const std::map<hash256, const transaction*>& known) {
  auto& connection = store_.writer.connection();
  view seen;
  for (const int index : store_.chain(node)) {
    const made_block& each = store_.blocks[index];
    const bool linked =
        stored_blocks.contains(index) &&
        connection.integer(
            "SELECT 1 FROM node_block WHERE node_internal_id = ? AND block_internal_id = ?", node,
            stored_blocks[index]);
    if (!linked) {
      seen.missing.push_back(each.height);
      continue;
    }
    seen.blocks.push_back(index);
    for (std::size_t at = 0; at < each.content.transactions.size(); ++at) {
      const transaction& content = each.content.transactions[at];
      const hash256 txid = content.txid();
      const auto earlier = std::ranges::find(seen.transactions, txid, &placed::txid);
      if (earlier == seen.transactions.end()) {
        seen.transactions.push_back({txid, &content, each.height, at});
      } else if (at == 0) {
        earlier->coin_height = each.height;
      }
    }
  }
  auto entry = connection.query(
      "SELECT hash FROM (SELECT id, hash FROM mempool_transaction UNION SELECT transaction_id, hash"
      " FROM mempool_arrival) JOIN node_transaction ON hash = transaction_hash"
      " WHERE node_internal_id = ? ORDER BY id",
      node);
  while (entry.step()) {
    const hash256 txid = entry.hash(0);
    stored[txid] = known.at(txid);
    seen.mempool.insert(txid);
    if (seen.find(txid) == nullptr) seen.transactions.push_back({txid, known.at(txid), {}, 0});
  }
  return seen;
}

std::set<node_id> naive_model::default_scope() const {
  std::size_t longest = 0;
  for (const auto& [node, seen] : views) longest = std::max(longest, store_.chain(node).size());
  std::set<node_id> scope;
  for (const auto& [node, seen] : views) {
    const std::vector<int>& own = store_.chain(node);
    for (const auto& [other, also_seen] : views) {
      const std::vector<int>& leading = store_.chain(other);
      if (leading.size() == longest && longest - own.size() <= 6 &&
          leading[own.size() - 1] == own.back())
        scope.insert(node);
    }
  }
  return scope;
}

const transaction_output* naive_model::source_of(const outpoint& point) const {
  const auto found = stored.find(point.hash);
  return found == stored.end() ? nullptr : &found->second->outputs.at(point.index);
}

std::optional<std::int64_t> naive_model::fee_of(const transaction& spender) const {
  std::int64_t fee = 0;
  for (const auto& input : spender.inputs) {
    if (source_of(input.previous) == nullptr) return {};
    fee += source_of(input.previous)->value;
  }
  for (const auto& output : spender.outputs) fee -= output.value;
  return fee;
}

void naive_model::write_transaction(storage::database& target, const transaction& written) const {
  const hash256 txid = written.txid();
  const bytes raw = written.serialize();
  const std::size_t weight = 3 * written.serialize_stripped().size() + raw.size();
  target.execute(fmt::format("INSERT INTO tx VALUES({}, {}, {}, {}, {}, {}, {}, {}, {}, {})",
                             literal(txid), written.version, written.locktime, raw.size(),
                             written.inputs[0].previous.is_null(), number_or_null(fee_of(written)),
                             literal(raw), weight, (weight + 3) / 4, literal(sha256d(raw))));
  for (std::size_t index = 0; index < written.inputs.size(); ++index) {
    const auto& input = written.inputs[index];
    json witness = json::array();
    for (const bytes& item : input.witness) witness.push_back(to_hex(item));
    target.run("INSERT INTO input_witness VALUES(?, ?, ?)", txid, index,
               std::string_view{witness.dump()});
    const auto* spent = source_of(input.previous);
    target.execute(fmt::format("INSERT INTO input VALUES({}, {}, {}, {}, {}, {}, {})",
                               literal(txid), index, literal(input.previous.hash),
                               input.previous.index, input.sequence,
                               literal(input.unlocking_bytecode),
                               spent != nullptr ? std::to_string(spent->value) : "NULL"));
  }
  for (std::uint32_t index = 0; index < written.outputs.size(); ++index) {
    target.execute(fmt::format("INSERT INTO output VALUES({})",
                               output_values({txid, index}, written.outputs[index])));
  }
}

void naive_model::write_view(storage::database& target, node_id node) const {
  const view& seen = views.at(node);
  const std::string name = query_fixture::name_of(node);
  for (const placed& each : seen.transactions) {
    if (each.height) {
      const made_block& holder = store_.blocks[store_.chain(node)[*each.height]];
      target.run("INSERT INTO chain_transaction VALUES(?, ?, ?, ?, ?)", std::string_view{name},
                 each.txid, *each.height, holder.content.header.timestamp, each.index);
    }
    for (std::uint32_t index = 0; index < each.content->outputs.size(); ++index) {
      const placed* spender = seen.spender_of({each.txid, index});
      target.execute(fmt::format("INSERT INTO chain_output VALUES('{}', {}, {}, {}, {})", name,
                                 output_values({each.txid, index}, each.content->outputs[index]),
                                 number_or_null(each.coin_height),
                                 spender != nullptr ? literal(spender->txid) : "NULL",
                                 spender != nullptr ? number_or_null(spender->height) : "NULL"));
    }
  }
}

void naive_model::write_tables(storage::database& target) const {
  target.execute(fmt::format(
      R"(CREATE TABLE block(internal_id INTEGER, height INTEGER, hash);
         CREATE TABLE block_transaction(block_internal_id INTEGER, transaction_hash,
                                        transaction_index INTEGER);
         CREATE TABLE tx(hash, version, locktime, size_bytes, is_coinbase, fee_satoshis, raw,
                         weight, virtual_size, witness_hash);
         CREATE TABLE input_witness(transaction_hash, input_index, witness);
         CREATE TABLE input(transaction_hash, input_index INTEGER, outpoint_transaction_hash,
                            outpoint_index INTEGER, sequence_number, unlocking_bytecode, value_satoshis);
         CREATE TABLE output({0});
         CREATE TABLE chain_transaction(node_name TEXT, transaction_hash, height INTEGER,
                                        timestamp INTEGER, transaction_index INTEGER);
         CREATE TABLE chain_output(node_name TEXT, {0}, height INTEGER, spent_by,
                                   spent_height INTEGER);
         CREATE TABLE unspent_output(node_name TEXT, {0}, height))",
      "transaction_hash, output_index INTEGER, value_satoshis, locking_bytecode, token_category,"
      " fungible_token_amount, nonfungible_token_capability, nonfungible_token_commitment"));
  for (const auto& [index, id] : stored_blocks) {
    const made_block& each = store_.blocks[index];
    target.run("INSERT INTO block VALUES(?, ?, ?)", id, each.height, each.hash);
    for (std::size_t at = 0; at < each.content.transactions.size(); ++at) {
      target.run("INSERT INTO block_transaction VALUES(?, ?, ?)", id,
                 each.content.transactions[at].txid(), at);
    }
  }
  for (const auto& [txid, content] : stored) write_transaction(target, *content);
  for (const auto& [node, seen] : views) {
    write_view(target, node);
    for (const auto& held : seen.unspent()) {
      target.execute(fmt::format(
          "INSERT INTO unspent_output VALUES('{}', {}, {})", query_fixture::name_of(node),
          output_values(held.point, *held.output), number_or_null(held.height)));
    }
  }
}

}  // namespace dovetail::test

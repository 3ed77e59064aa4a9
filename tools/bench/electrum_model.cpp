#include "tools/bench/electrum_model.hpp"

#include <fmt/format.h>

#include "messages/chain/merkle.hpp"
#include "messages/chain/script.hpp"

namespace dovetail::bench::wallets {
namespace {

using nlohmann::json;

electrum_question expecting(std::string method, json params, json result) {
  return {std::move(method), std::move(params),
          [result = std::move(result)](const json& given) { return given == result; }};
}

electrum_question about_script(std::string_view method, const hash256& script, json result) {
  return expecting(fmt::format("blockchain.scripthash.{}", method), json::array({script.hex()}),
                   std::move(result));
}

bool is_sampled(const hash256& script) { return script.prefix() % 32 == 0; }

}  // namespace

hash256 scripthash_of(std::uint64_t owner) { return sha256(open_script(owner)); }

chain_model::chain_model(std::shared_ptr<const simnode::block_tree> tree,
                         std::span<const hash256> named)
    : tree_{std::move(tree)} {
  constexpr std::size_t ordinary_entries_max = 100;
  for (const hash256& script : named) follow(script);
  follow(scripthash_of(owner::busy));
  // Its history grows with every block that a measurement adds.
  follow(scripthash_of(owner::miner));
  for (const auto id : tree_->branch(tree_->newest())) {
    // Servers disagree on whether the genesis coinbase has a history.
    read_block((*tree_)[id].raw, id != simnode::genesis_id);
  }
  std::erase_if(ordinary_, [&](const hash256& script) {
    return entries(script).size() > ordinary_entries_max;
  });
}

std::unordered_set<hash256> chain_model::extend(bytes block) {
  return read_block(later_blocks_.emplace_back(std::move(block)), false);
}

// All outputs come before any input, since a child may precede its parent.
std::unordered_set<hash256> chain_model::read_block(byte_view raw, bool takes_samples) {
  auto& txids = blocks_.emplace_back(known_block{raw.first(block_header_bytes), {}}).txids;
  std::unordered_set<hash256> changed;
  transaction_view mined;
  entry place{height(), 0};
  for (block_view view{raw}; view.next(mined); ++place.position) {
    txids.push_back(mined.txid());
    for (std::uint32_t index = 0; index < mined.outputs().size(); ++index) {
      const output_view& output = mined.outputs()[index];
      const auto script = sha256(output.script);
      if (takes_samples && is_sampled(script) && output.script.front() != op_return &&
          accounts_.try_emplace(script).second) {
        ordinary_.push_back(script);
      }
      const auto paid = accounts_.find(script);
      if (paid == accounts_.end()) continue;
      paid->second.history.insert(place);
      paid->second.coins[{place, index}] = output.value;
      holders_[{txids.back(), index}] = {script, place};
      changed.insert(script);
    }
  }
  place.position = 0;
  for (block_view view{raw}; view.next(mined); ++place.position) {
    for (const input_view& input : mined.inputs()) {
      const auto held = holders_.extract(input.previous);
      if (!held) continue;
      known_account& spender = accounts_.at(held.mapped().script);
      spender.history.insert(place);
      spender.coins.erase({held.mapped().place, input.previous.index});
      changed.insert(held.mapped().script);
    }
  }
  return changed;
}

const chain_model::known_account& chain_model::account_of(const hash256& script) const {
  static const known_account never_used;
  const auto found = accounts_.find(script);
  return found == accounts_.end() ? never_used : found->second;
}

json chain_model::status(const hash256& script, const std::optional<hash256>& unmined) const {
  std::string text;
  for (const entry place : entries(script)) {
    text += fmt::format("{}:{}:", txid_at(place).hex(), place.height);
  }
  if (unmined) text += unmined->hex() + ":0:";
  return text.empty() ? json{} : json(to_hex(sha256(as_byte_view(text)).data));
}

electrum_question chain_model::ask_tip() const {
  return expecting("blockchain.headers.subscribe", json::array(),
                   {{"height", height()}, {"hex", to_hex(blocks_.back().header)}});
}

electrum_question chain_model::ask_header(block_height height) const {
  return expecting("blockchain.block.header", json::array({height}),
                   to_hex(blocks_.at(height).header));
}

electrum_question chain_model::ask_status(const hash256& script) const {
  return about_script("subscribe", script, status(script));
}

electrum_question chain_model::ask_history(const hash256& script) const {
  json history = json::array();
  for (const entry place : entries(script)) {
    history.push_back({{"height", place.height}, {"tx_hash", txid_at(place).hex()}});
  }
  return about_script("get_history", script, std::move(history));
}

electrum_question chain_model::ask_balance(const hash256& script) const {
  std::int64_t total = 0;
  for (const auto& [where, value] : account_of(script).coins) total += value;
  return about_script("get_balance", script, {{"confirmed", total}, {"unconfirmed", 0}});
}

electrum_question chain_model::ask_unspent(const hash256& script) const {
  json coins = json::array();
  for (const auto& [where, value] : account_of(script).coins) {
    coins.push_back({{"tx_hash", txid_at(where.first).hex()},
                     {"tx_pos", where.second},
                     {"height", where.first.height},
                     {"value", value}});
  }
  return about_script("listunspent", script, std::move(coins));
}

electrum_question chain_model::ask_transaction(entry place) const {
  const hash256 txid = txid_at(place);
  return {"blockchain.transaction.get", json::array({txid.hex()}), [txid](const json& given) {
            return sha256d(from_hex(given.get<std::string>()).value_or(bytes{})) == txid;
          }};
}

electrum_question chain_model::ask_proof(entry place) const {
  const hash256 txid = txid_at(place);
  const hash256 root = block_header::parse(blocks_[place.height].header).merkle_root;
  return {"blockchain.transaction.get_merkle", json::array({txid.hex(), place.height}),
          [=](const json& given) {
            std::vector<hash256> branch;
            for (const json& sibling : given.at("merkle")) {
              branch.push_back(hash256::parse(sibling.get<std::string>()).value_or(hash256{}));
            }
            return given.at("block_height") == place.height && given.at("pos") == place.position &&
                   merkle_root(txid, place.position, branch) == root;
          }};
}

}  // namespace dovetail::bench::wallets

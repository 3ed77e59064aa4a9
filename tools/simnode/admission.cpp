#include "tools/simnode/admission.hpp"

#include <algorithm>

#include "messages/chain/script.hpp"

namespace dovetail::simnode {
namespace {

constexpr std::int64_t dust_below = 546;

ruling rejected(std::uint8_t code, std::string reason) {
  return {.rejection = p2p::reject{"tx", code, std::move(reason)}};
}

struct proof_side {
  hash256 outputs_hash;
  hash256 coins_hash;
  bytes encoded;
};

std::optional<proof_side> side_of(const outpoint& coin, const transaction_view& spender) {
  const input_view& input = *std::ranges::find(spender.inputs(), coin, &input_view::previous);
  const auto signature = script_reader{input.unlocking_bytecode}.next();
  if (!signature || signature->data.empty()) return std::nullopt;
  bytes coins;
  bytes sequences;
  bytes outputs;
  for (const input_view& each : spender.inputs()) {
    byte_writer{coins}.hash(each.previous.hash).u32(each.previous.index);
    byte_writer{sequences}.u32(each.sequence);
  }
  for (const output_view& each : spender.outputs()) {
    byte_writer{outputs}.i64(each.value).sized_bytes(each.script);
  }
  proof_side side{sha256d(outputs), sha256d(coins)};
  byte_writer writer{side.encoded};
  writer.i32(spender.version()).u32(input.sequence).u32(spender.locktime());
  writer.hash(side.coins_hash).hash(sha256d(sequences)).hash(side.outputs_hash);
  writer.compact_size(1).sized_bytes(signature->data);
  return side;
}

}  // namespace

bytes make_double_spend_proof(const outpoint& coin, const transaction_view& one,
                              const transaction_view& other) {
  auto first = side_of(coin, one);
  auto second = side_of(coin, other);
  if (!first || !second) return {};
  const auto order = [](const proof_side& side) {
    return side.outputs_hash.hex() + side.coins_hash.hex();
  };
  if (order(*second) < order(*first)) std::swap(first, second);
  bytes proof;
  byte_writer{proof}.hash(coin.hash).u32(coin.index).raw(first->encoded).raw(second->encoded);
  return proof;
}

ruling admission::judge(const raw_transaction& offered, sender from, const block_tree& tree,
                        block_id tip, const mempool& pool) {
  if (tip != tip_) follow(tree, tip);
  if (pool.find(offered.txid) != nullptr) return {};
  if (from == sender::peer && ignored_.contains(offered.txid)) return {};
  ruling made = examine(transaction_view{offered.raw}, pool);
  if (made.rejection) made.rejection->hash = offered.txid;
  if (from == sender::peer && !made.accepted) ignored_.insert(offered.txid);
  return made;
}

void admission::follow(const block_tree& tree, block_id tip) {
  tip_ = tip;
  ignored_.clear();
  coins_.clear();
  // Spends come last, since a child may precede its parent in a block.
  std::vector<outpoint> spent;
  transaction_view mined;
  for (const block_id id : tree.branch(tip)) {
    for (block_view view{tree[id].raw}; view.next(mined);) {
      for (const input_view& input : mined.inputs()) spent.push_back(input.previous);
      outpoint coin{mined.txid(), 0};
      for (; coin.index < mined.outputs().size(); ++coin.index) {
        coins_[coin] = mined.outputs()[coin.index].value;
      }
    }
  }
  for (const outpoint& coin : spent) coins_.erase(coin);
}

std::optional<std::int64_t> admission::value_of(const outpoint& coin, const mempool& pool) const {
  if (const auto mined = coins_.find(coin); mined != coins_.end()) return mined->second;
  const raw_transaction* parent = pool.find(coin.hash);
  if (parent == nullptr) return std::nullopt;
  const transaction_view view{parent->raw};
  if (coin.index >= view.outputs().size()) return std::nullopt;
  return view.outputs()[coin.index].value;
}

ruling admission::examine(const transaction_view& offered, const mempool& pool) const {
  std::int64_t fee = 0;
  for (const output_view& output : offered.outputs()) {
    const bool is_data = classify_script(output.script).type == script_type::data_carrier;
    if (!is_data && output.value < dust_below) return rejected(0x40, "dust");
    fee -= output.value;
  }
  ruling orphan;
  for (const input_view& input : offered.inputs()) {
    if (const raw_transaction* rival = pool.spender_of(input.previous)) {
      ruling conflict = rejected(0x12, "txn-mempool-conflict");
      conflict.rival = rival->txid;
      conflict.proof =
          make_double_spend_proof(input.previous, transaction_view{rival->raw}, offered);
      return conflict;
    }
    const auto value = value_of(input.previous, pool);
    if (!value) orphan.parents_wanted.push_back(input.previous.hash);
    fee += value.value_or(0);
  }
  if (!orphan.parents_wanted.empty()) return orphan;
  if (fee < std::ssize(offered.raw()) * satoshis_per_kb_min / 1'000) {
    return rejected(0x42, "min relay fee not met");
  }
  if (fee < std::ssize(offered.raw()) * mempool_minimum / 1'000) {
    return rejected(0x42, "mempool min fee not met");
  }
  const auto is_unsigned = [](const input_view& input) {
    return input.unlocking_bytecode.empty() && input.witness.empty();
  };
  if (std::ranges::none_of(offered.inputs(), is_unsigned)) return {.accepted = true, .fee = fee};
  ruling invalid = rejected(
      0x10,
      "mandatory-script-verify-flag-failed (Operation not valid with the current stack size)");
  invalid.is_invalid = true;
  return invalid;
}

}  // namespace dovetail::simnode

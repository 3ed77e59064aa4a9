#include "tools/simnode/miner.hpp"

namespace dovetail::simnode {

std::uint32_t block_clock::timestamp_at(block_height other) const {
  return static_cast<std::uint32_t>(time + spacing.count() * (other - height));
}

std::uint32_t timestamp_at(block_height height) { return block_clock{}.timestamp_at(height); }

miner::miner(std::string_view regtest, std::uint64_t seed, features wanted)
    : miner{std::make_shared<block_tree>(regtest_genesis(regtest)), seed, wanted} {}

miner::miner(std::shared_ptr<block_tree> tree, std::uint64_t seed, features wanted)
    : tree_{std::move(tree)}, random_{seed}, economy_{random_.next(), wanted} {}

block_id miner::extend(block_id parent, int count, fill amount) {
  const bool empty = amount.transactions == 0 && amount.bytes == 0;
  for (int made = 0; made < count; ++made) {
    if (empty && parent != economy_tip_) {
      parent = extend_with(parent, {});
      continue;
    }
    follow(parent);
    parent = extend_exactly(parent, economy_.next_block((*this)[parent].height + 1, amount));
    economy_tip_ = parent;
  }
  return parent;
}

block_id miner::extend_with(block_id parent, std::vector<raw_transaction> transactions) {
  const auto tag = random_.next();
  transactions.insert(transactions.begin(), make_coinbase((*this)[parent].height + 1, tag,
                                                          {{5'000'000'000, address_script(tag)}}));
  return extend_exactly(parent, transactions);
}

block_id miner::extend_exactly(block_id parent, std::span<const raw_transaction> transactions) {
  const auto& below = (*this)[parent];
  return tree_->add(make_block(below.hash, clock_.timestamp_at(below.height + 1), transactions));
}

std::vector<raw_transaction> miner::loose_payments(block_id tip, int count) {
  follow(tip);
  return economy_.loose_payments(count);
}

raw_transaction miner::replacement(const raw_transaction& original) {
  auto rival = transaction::copy_of(transaction_view{original.raw});
  auto& first = rival.outputs.at(0);
  first = {first.value - first.value / 100, address_script(random_.next())};
  return rival;
}

std::vector<hash256> miner::categories(block_id tip) {
  follow(tip);
  return economy_.categories();
}

void miner::follow(block_id tip) {
  if (tip == economy_tip_) return;
  std::vector<byte_view> blocks;
  for (const auto id : tree_->branch(tip)) {
    if (id != genesis_id) blocks.push_back((*this)[id].raw);
  }
  economy_.rebuild(blocks);
  economy_tip_ = tip;
}

}  // namespace dovetail::simnode

#include "tools/simnode/mempool.hpp"

#include <algorithm>
#include <map>

namespace dovetail::simnode {
namespace {

std::vector<outpoint> coins_spent_by(const transaction_view& tx) {
  std::vector<outpoint> coins;
  for (const auto& input : tx.inputs()) coins.push_back(input.previous);
  return coins;
}

}  // namespace

bool mempool::add(raw_transaction tx) {
  const auto txid = tx.txid;
  if (members_.contains(txid)) return false;
  auto spent = coins_spent_by(transaction_view{tx.raw});
  evict_spenders(spent);
  for (const auto& coin : spent) spenders_[coin] = txid;
  members_.emplace(txid, member{std::move(tx), std::move(spent), arrivals_++});
  return true;
}

void mempool::evict(const hash256& txid) {
  std::vector<hash256> doomed{txid};
  while (!doomed.empty()) {
    const auto next = doomed.back();
    doomed.pop_back();
    const raw_transaction* leaving = find(next);
    if (leaving == nullptr) continue;
    const std::size_t outputs = transaction_view{leaving->raw}.outputs().size();
    remove(next);
    for (std::uint32_t index = 0; index < outputs; ++index) {
      const auto child = spenders_.find({next, index});
      if (child != spenders_.end()) doomed.push_back(child->second);
    }
  }
}

void mempool::confirm(byte_view block) {
  if (members_.empty()) return;
  transaction_view mined;
  for (block_view view{block}; view.next(mined);) {
    const auto txid = mined.txid();
    if (members_.contains(txid)) {
      remove(txid);
    } else {
      evict_spenders(coins_spent_by(mined));
    }
  }
}

void mempool::clear() {
  for (const auto& [txid, held] : members_) lost_.insert(txid);
  members_.clear();
  spenders_.clear();
}

const raw_transaction* mempool::find(const hash256& txid) const {
  const auto found = members_.find(txid);
  return found == members_.end() ? nullptr : &found->second.tx;
}

const raw_transaction* mempool::spender_of(const outpoint& coin) const {
  const auto found = spenders_.find(coin);
  return found == spenders_.end() ? nullptr : find(found->second);
}

std::vector<hash256> mempool::txids() const {
  std::map<std::uint64_t, hash256> by_arrival;
  for (const auto& [txid, held] : members_) by_arrival.emplace(held.arrival, txid);
  std::vector<hash256> ids;
  ids.reserve(by_arrival.size());
  for (const auto& [arrival, txid] : by_arrival) ids.push_back(txid);
  return ids;
}

std::vector<raw_transaction> mempool::transactions() const {
  std::vector<raw_transaction> all;
  for (const auto& txid : txids()) all.push_back(*find(txid));
  return all;
}

void mempool::remove(const hash256& txid) {
  const auto found = members_.find(txid);
  if (found == members_.end()) return;
  for (const auto& coin : found->second.spent) spenders_.erase(coin);
  lost_.insert(txid);
  members_.erase(found);
}

void mempool::evict_spenders(const std::vector<outpoint>& coins) {
  for (const auto& coin : coins) {
    const auto rival = spenders_.find(coin);
    if (rival != spenders_.end()) evict(hash256{rival->second});
  }
}

}  // namespace dovetail::simnode

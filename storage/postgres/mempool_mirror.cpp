#include "storage/postgres/mempool_mirror.hpp"

#include "storage/index/unmined_index.hpp"

namespace dovetail::postgres {

void mempool_mirror::note(const mempool_row& row) {
  held_[row.txid] = std::hash<std::string>{}(row.validated_at);
}

std::vector<hash256> mempool_mirror::compare_whole(query::reader& store, node_id node) {
  waiting_.clear();
  auto unseen = held_;
  storage::unmined_index index{store.connection()};
  for (auto row = store.connection().query(
           "SELECT transaction_hash, validated_at FROM node_transaction WHERE node_internal_id = ?",
           node);
       row.step();) {
    const auto known = unseen.extract(row.hash(0));
    if (known && known.mapped() == std::hash<std::string_view>{}(row.text(1))) continue;
    const auto id = index.id_of(row.hash(0));
    if (!id) store.connection().damaged("a mempool names a transaction that is not stored");
    waiting_[query::first_mempool_id + *id] = row.text(1);
  }
  const auto txids = std::views::keys(unseen);
  return {txids.begin(), txids.end()};
}

std::vector<hash256> mempool_mirror::take_departures(query::reader& store, node_id node) {
  auto news = changes_.next(store, node);
  if (news.starts_over) news.left = compare_whole(store, node);
  for (auto& each : news.entered) waiting_[each.id] = std::move(each.validated_at);
  std::vector<hash256> gone;
  for (const hash256& txid : news.left) {
    if (!store.in_mempool(node, txid) && held_.erase(txid) > 0) gone.push_back(txid);
  }
  return gone;
}

std::optional<std::pair<query::transaction_copy, std::string>> mempool_mirror::take_entrant(
    query::reader& store, node_id node) {
  auto next = waiting_.extract(waiting_.begin());
  auto copy = store.load(next.key());
  if (!copy || !store.in_mempool(node, copy->hash)) return {};
  note({copy->hash, next.mapped()});
  return std::pair{std::move(*copy), std::move(next.mapped())};
}

std::vector<hash256> mempool_mirror::clear() {
  const mempool_mirror old = std::exchange(*this, {});
  const auto txids = std::views::keys(old.held_);
  return {txids.begin(), txids.end()};
}

}  // namespace dovetail::postgres

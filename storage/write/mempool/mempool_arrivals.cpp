#include "storage/write/mempool/mempool_arrivals.hpp"

#include <algorithm>

#include "storage/index/index_reader.hpp"
#include "storage/index/mempool_log.hpp"
#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {
namespace {

/// One arrival for about 128 folded transactions is two or three for each page of their hashes.
constexpr std::int64_t folded_keys_per_arrival = 640;
constexpr std::int64_t rows_growth_max = 8;
/// Wide transactions make a fold due sooner.
constexpr std::int64_t bytes_per_row_max = 1000;
/// Folding is left to upkeep, unless this many folds' worth has gathered.
constexpr std::int64_t folds_owed_max = 2;

}  // namespace

mempool_arrivals::mempool_arrivals(database& connection, mempool_key_writer& keys,
                                   std::int64_t rows_min)
    : connection_{connection},
      key_bits_{stored_key_bits(connection)},
      keys_{keys},
      rows_min_{rows_min} {}

void mempool_arrivals::contents::append(arrival next) {
  by_txid.emplace(next.txid, rows.size());
  for (const unmined_key& each : next.keys) {
    if (each.kind == key_kind::spend) spends.emplace(each.key, each.id);
  }
  size_bytes += next.raw ? std::ssize(*next.raw) : 0;
  last_id = std::max(last_id, next.id);
  rows.push_back(std::move(next));
}

mempool_arrivals::contents& mempool_arrivals::held() {
  if (held_) return *held_;
  contents stored;
  stored.last_id =
      connection_.integer("SELECT seq FROM sqlite_sequence WHERE name = 'mempool_transaction'")
          .value_or(0);
  for_each_arrival(connection_, [&](const arrival_row& row) {
    arrival next{row.node, row.id, row.txid, std::string{row.validated_at}};
    unpack_keys(row, next.keys);
    if (row.has_bytes) {
      next.raw = std::make_shared<const bytes>(arrived_transaction(connection_, row.position));
    }
    stored.append(std::move(next));
  });
  stored.saved = stored.rows.size();
  return held_.emplace(std::move(stored));
}

bool mempool_arrivals::is_over(std::int64_t folds) {
  const std::int64_t rows = folds * std::clamp(keys_.size() / folded_keys_per_arrival, rows_min_,
                                               rows_growth_max * rows_min_);
  return std::ssize(held().rows) >= rows || held().size_bytes >= rows * bytes_per_row_max;
}

void mempool_arrivals::take(arrival next) {
  held().append(std::move(next));
  if (is_over(folds_owed_max)) fold();
}

void mempool_arrivals::add(node_id node, const hash256& txid, shared_bytes raw,
                           const transaction_view& tx, std::string_view now) {
  const std::int64_t id = held().last_id + 1;
  take({node, id, txid, std::string{now}, mempool_keys(tx, txid, id, key_bits_), std::move(raw)});
}

void mempool_arrivals::add(node_id node, const hash256& txid, std::int64_t id,
                           std::string_view now) {
  take({node, id, txid, std::string{now}});
}

void mempool_arrivals::save() {
  if (!held_) return;
  while (held_->saved < held_->rows.size()) {
    const arrival& next = held_->rows[held_->saved++];
    const bytes keys = pack_keys(next.keys);
    insert_arrival(connection_,
                   {static_cast<std::int64_t>(held_->saved), next.node, next.id, next.txid,
                    next.validated_at, keys, next.raw != nullptr},
                   next.raw ? byte_view{*next.raw} : byte_view{});
  }
}

void mempool_arrivals::fold() {
  if (held().rows.empty()) return;
  const contents all = std::exchange(*held_, {.last_id = held_->last_id});
  // First, so that the transactions can have its pages.
  if (all.saved > 0) connection_.run("DELETE FROM mempool_arrival");
  std::vector<unmined_key> keys;
  for (const arrival& each : all.rows) {
    if (each.raw) {
      connection_.run("INSERT INTO mempool_transaction VALUES(?, ?, ?, ?)", each.id, each.txid,
                      byte_view{*each.raw}, transaction_checksum(each.id, each.txid, *each.raw));
    }
    insert_entry(connection_, each.node, each.id, each.txid, each.validated_at);
    log_entry(connection_, each.node, each.id);
    keys.insert(keys.end(), each.keys.begin(), each.keys.end());
  }
  trim_mempool_log(connection_);
  keys_.add(std::move(keys));
}

bool mempool_arrivals::has_any_of(node_id node) {
  return std::ranges::find(held().rows, node, &arrival::node) != held().rows.end();
}

void mempool_arrivals::find_spends(const key_range& keys, std::vector<std::int64_t>& ids) {
  const auto& spends = held().spends;
  for (auto at = spends.lower_bound(keys.low); at != spends.end() && at->first <= keys.high; ++at) {
    ids.push_back(at->second);
  }
}

void mempool_arrivals::for_each_spend(const std::function<void(std::uint64_t)>& visit) {
  for (const auto& [key, id] : held().spends) visit(key);
}

std::optional<mempool_standing> mempool_arrivals::standing(node_id node, const hash256& txid) {
  auto found = standing_of(connection_, node, txid);
  for (auto [at, end] = held().by_txid.equal_range(txid); at != end; ++at) {
    const arrival& row = held().rows[at->second];
    if (!found) found = {row.id};
    (row.node == node ? found->held : found->held_by_others) = true;
  }
  return found;
}

shared_bytes mempool_arrivals::raw(std::int64_t id, const hash256& txid) {
  for (auto [at, end] = held().by_txid.equal_range(txid); at != end; ++at) {
    if (const shared_bytes& kept = held().rows[at->second].raw) return kept;
  }
  return std::make_shared<const bytes>(folded_transaction(connection_, id));
}

}  // namespace dovetail::storage

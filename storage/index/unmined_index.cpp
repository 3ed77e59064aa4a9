#include "storage/index/unmined_index.hpp"

#include <algorithm>

namespace dovetail::storage {
namespace {

/// Sorting the arrivals' keys costs about as much as passing over them this often.
constexpr std::int64_t look_ups_before_sorting = 50;

/// Of a node's transactions with these ids, in order.
std::vector<entry_row> folded_entries(database& connection, node_id node, transaction_range ids) {
  if (auto row = connection.query("SELECT * FROM mempool_entry WHERE (node_internal_id,"
                                  " transaction_id) < (?, ?) ORDER BY 1 DESC, 2 DESC",
                                  node, ids.first);
      row.step()) {
    checked_entry(connection, row);
  }
  std::vector<entry_row> entries;
  for (auto row = connection.query("SELECT * FROM mempool_entry WHERE (node_internal_id,"
                                   " transaction_id) >= (?, ?) ORDER BY 1, 2",
                                   node, ids.first);
       row.step();) {
    const entry_row entry = checked_entry(connection, row);
    if (entry.node != node || entry.id > ids.last) break;
    entries.push_back(entry);
  }
  return entries;
}

std::optional<std::int64_t> folded_id(database& connection, const hash256& txid) {
  for (const std::string_view nearest :
       {"SELECT id, hash FROM mempool_transaction WHERE hash >= ? ORDER BY hash",
        "SELECT id, hash FROM mempool_transaction WHERE hash < ? ORDER BY hash DESC"}) {
    auto indexed = connection.query(nearest, txid);
    if (!indexed.step()) continue;
    const std::int64_t id = indexed.integer(0);
    // SQLite's index has no checksums, but the table has the same hash.
    auto stored = connection.query("SELECT hash FROM mempool_transaction WHERE id = ?", id);
    if (!stored.step() || stored.hash(0) != indexed.hash(1)) {
      connection.damaged("the index of mempool transactions has changed");
    }
    if (indexed.hash(1) == txid) return id;
  }
  return std::nullopt;
}

std::vector<hash256> folded_txids(database& connection, node_id node) {
  const std::vector<entry_row> entries = folded_entries(connection, node, {});
  if (entries.empty()) return {};
  // The index of hashes is a tenth the size of the table.
  std::vector<std::pair<std::int64_t, hash256>> stored;
  stored.reserve(entries.size());
  for (auto row = connection.query("SELECT id, hash FROM mempool_transaction ORDER BY hash");
       row.step();) {
    stored.emplace_back(row.integer(0), row.hash(1));
  }
  std::ranges::sort(stored, {}, [](const auto& each) { return each.first; });
  std::vector<hash256> txids;
  txids.reserve(entries.size());
  auto next = stored.begin();
  for (const entry_row& entry : entries) {
    while (next != stored.end() && next->first < entry.id) ++next;
    if (next == stored.end() || next->first != entry.id || !entry.fits(next->second)) {
      connection.damaged("an unmined transaction is missing");
    }
    txids.push_back(next->second);
  }
  return txids;
}

}  // namespace

unmined_index::arrivals& unmined_index::arrived() {
  if (arrived_) return *arrived_;
  arrivals all;
  for_each_arrival(connection_, [&](const arrival_row& row) {
    all.holdings.push_back({row.txid, row.node, row.id});
    if (row.has_bytes) all.newcomers.push_back({row.id, row.position});
    unpack_keys(row, all.keys);
  });
  return arrived_.emplace(std::move(all));
}

bool unmined_index::empty() {
  return !connection_.integer("SELECT 1 FROM mempool_transaction") && arrived().holdings.empty();
}

std::vector<std::int64_t> unmined_index::candidates(const key_range& keys) {
  std::vector<std::int64_t> ids = folded_candidates(connection_, keys);
  std::span<unmined_key> near{arrived().keys};
  if (++key_look_ups_ == look_ups_before_sorting) std::ranges::sort(near);
  if (key_look_ups_ >= look_ups_before_sorting) {
    const auto first = std::ranges::lower_bound(near, keys.low, {}, &unmined_key::key);
    near = {first, std::ranges::upper_bound(first, near.end(), keys.high, {}, &unmined_key::key)};
  }
  const auto folded = std::ssize(ids);
  for (const unmined_key& each : near) {
    if (each.is_in(keys)) ids.push_back(each.id);
  }
  std::sort(ids.begin() + folded, ids.end());
  ids.erase(std::unique(ids.begin() + folded, ids.end()), ids.end());
  return ids;
}

std::optional<std::int64_t> unmined_index::id_of(const hash256& txid) {
  if (const auto id = folded_id(connection_, txid)) return id;
  const auto& holdings = arrived().holdings;
  const auto found = std::ranges::find(holdings, txid, &holding::txid);
  return found == holdings.end() ? std::nullopt : std::optional{found->id};
}

bool unmined_index::holds(node_id node, const hash256& txid) {
  const auto id = id_of(txid);
  if (!id) return false;
  return !folded_entries(connection_, node, {*id, *id}).empty() ||
         std::ranges::any_of(arrived().holdings, [&](const holding& each) {
           return each.id == *id && each.node == node;
         });
}

std::vector<hash256> unmined_index::txids(node_id node) {
  std::vector<hash256> all = folded_txids(connection_, node);
  for (const holding& each : arrived().holdings) {
    if (each.node == node) all.push_back(each.txid);
  }
  return all;
}

std::span<const unmined_index::newcomer> unmined_index::newcomers(transaction_range ids) {
  const auto& all = arrived().newcomers;
  const auto first = std::ranges::lower_bound(all, ids.first, {}, &newcomer::id);
  return {first, std::ranges::upper_bound(first, all.end(), ids.last, {}, &newcomer::id)};
}

std::int64_t count_unmined(database& connection, node_id node) {
  const auto count = [&](std::string_view sql) {
    return connection.integer(sql, node).value_or(0);
  };
  return count("SELECT count(*) FROM mempool_entry WHERE node_internal_id = ?") +
         (connection.format() > 1
              ? count("SELECT count(*) FROM mempool_arrival WHERE node_internal_id = ?")
              : 0);
}

}  // namespace dovetail::storage

#include "storage/write/mempool_writer.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace dovetail::storage {
namespace {

constexpr std::uint8_t counter_stuck = 0xff;
/// Reading this many mined transactions costs about as much as probing the index for one.
constexpr std::int64_t reads_per_probe = 100;

}  // namespace

std::vector<std::pair<key_kind, std::uint64_t>> mempool_keys(const transaction_view& tx,
                                                             const hash256& txid, int key_bits) {
  key_lists lists;
  lists.add(tx, txid, 0);
  lists.shorten(key_bits);
  std::vector<std::pair<key_kind, std::uint64_t>> keys;
  for (const key_kind kind : {key_kind::spend, key_kind::script, key_kind::token}) {
    for (const index_entry& entry : lists.of(kind)) keys.emplace_back(kind, entry.key);
  }
  for (const prefix_entry& entry : lists.prefixes) keys.emplace_back(key_kind::prefix, entry.key);
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

mempool_writer::mempool_writer(database& connection, int filter_bits)
    : connection_{connection}, key_bits_{stored_key_bits(connection)}, filter_bits_{filter_bits} {
  auto row = connection_.query("SELECT key FROM mempool_key WHERE kind = ?",
                               static_cast<int>(key_kind::spend));
  while (row.step()) count_spend(mempool_key(row.integer(0)));
}

std::uint8_t& mempool_writer::counter(std::uint64_t spend_key) {
  if (filter_.empty()) filter_.resize(std::size_t{1} << filter_bits_);
  constexpr std::uint64_t golden_ratio = 0x9e37'79b9'7f4a'7c15;
  return filter_[spend_key * golden_ratio >> (64 - filter_bits_)];
}

void mempool_writer::count_spend(std::uint64_t spend_key) {
  if (std::uint8_t& count = counter(spend_key); count != counter_stuck) ++count;
}

bool mempool_writer::may_be_spent(const outpoint& point) {
  return counter(spend_keys(point).low & key_mask(key_kind::spend, key_bits_)) != 0;
}

void mempool_writer::begin(std::string now) {
  now_ = std::move(now);
  departed_.clear();
  uncounted_on_commit_.clear();
}

void mempool_writer::committed() {
  for (const std::uint64_t key : std::exchange(uncounted_on_commit_, {})) {
    if (std::uint8_t& count = counter(key); count != counter_stuck && count != 0) --count;
  }
}

transaction_view mempool_writer::parse_stored(byte_view raw) const {
  try {
    return transaction_view{raw};
  } catch (const decode_error& problem) {
    connection_.damaged(problem.what());
  }
}

std::optional<mempool_writer::member> mempool_writer::stored(const hash256& txid) {
  auto row = connection_.query("SELECT id, raw FROM mempool_transaction WHERE hash = ?", txid);
  if (!row.step()) return std::nullopt;
  return member{row.integer(0), txid, to_bytes(row.blob(1))};
}

bool mempool_writer::holds(node_id node, const hash256& txid) {
  return connection_
      .query("SELECT 1 FROM node_transaction WHERE node_internal_id = ? AND transaction_hash = ?",
             node, txid)
      .step();
}

bool mempool_writer::is_empty(node_id node) {
  return !connection_.query("SELECT 1 FROM mempool_entry WHERE node_internal_id = ?", node).step();
}

/// Of one output, or of any without `index`.
std::vector<mempool_writer::member> mempool_writer::spenders(node_id node, const hash256& txid,
                                                             std::optional<std::uint32_t> index) {
  const key_range keys = index ? spend_keys(outpoint{txid, *index}) : spend_keys(txid);
  const std::uint64_t mask = key_mask(key_kind::spend, key_bits_);
  auto row = connection_.query(
      "SELECT id, hash, raw FROM mempool_key CROSS JOIN mempool_entry USING(transaction_id)"
      " CROSS JOIN mempool_transaction ON id = transaction_id"
      " WHERE kind = ? AND key BETWEEN ? AND ? AND node_internal_id = ?",
      static_cast<int>(key_kind::spend), mempool_key(keys.low & mask),
      mempool_key(keys.high & mask), node);
  const auto matches = [&](const input_view& input) {
    return input.previous.hash == txid && (!index || input.previous.index == *index);
  };
  std::vector<member> found;
  std::unordered_set<std::int64_t> seen;
  while (row.step()) {
    if (!seen.insert(row.integer(0)).second) continue;
    if (std::ranges::any_of(parse_stored(row.blob(2)).inputs(), matches)) {
      found.push_back({row.integer(0), row.hash(1), to_bytes(row.blob(2))});
    }
  }
  return found;
}

std::int64_t mempool_writer::store(const hash256& txid, const transaction_view& tx) {
  connection_.run("INSERT INTO mempool_transaction VALUES(NULL, ?, ?)", txid, tx.raw());
  const std::int64_t id = connection_.last_insert_id();
  for (const auto& [kind, key] : mempool_keys(tx, txid, key_bits_)) {
    connection_.run("INSERT INTO mempool_key VALUES(?, ?, ?)", static_cast<int>(kind),
                    mempool_key(key), id);
    if (kind == key_kind::spend) count_spend(key);
  }
  return id;
}

void mempool_writer::discard(const member& unwanted) {
  connection_.run("DELETE FROM mempool_transaction WHERE id = ?", unwanted.id);
  for (const auto& [kind, key] :
       mempool_keys(parse_stored(unwanted.raw), unwanted.txid, key_bits_)) {
    connection_.run("DELETE FROM mempool_key WHERE kind = ? AND key = ? AND transaction_id = ?",
                    static_cast<int>(kind), mempool_key(key), unwanted.id);
    if (kind == key_kind::spend) uncounted_on_commit_.push_back(key);
  }
}

bool mempool_writer::remove(node_id node, const member& leaving, std::string_view reason) {
  if (connection_.run(
          "INSERT INTO node_transaction_history SELECT NULL, ?1, ?3, validated_at, ?4, ?5"
          " FROM mempool_entry WHERE node_internal_id = ?1 AND transaction_id = ?2",
          node, leaving.id, leaving.txid, now_, reason) == 0) {
    return false;
  }
  connection_.run("DELETE FROM mempool_entry WHERE node_internal_id = ? AND transaction_id = ?",
                  node, leaving.id);
  departed_[node].push_back(leaving.txid);
  if (!connection_.integer("SELECT 1 FROM node_chain CROSS JOIN mempool_entry"
                           " USING(node_internal_id) WHERE transaction_id = ?",
                           leaving.id)) {
    discard(leaving);
  }
  return true;
}

void mempool_writer::replace(node_id node, std::vector<member> leaving) {
  while (!leaving.empty()) {
    const member next = std::move(leaving.back());
    leaving.pop_back();
    if (!remove(node, next, "replaced")) continue;
    std::ranges::move(spenders(node, next.txid, std::nullopt), std::back_inserter(leaving));
  }
}

void mempool_writer::replace_rivals(node_id node, const transaction_view& tx) {
  for (const input_view& input : tx.inputs()) {
    if (!may_be_spent(input.previous)) continue;
    replace(node, spenders(node, input.previous.hash, input.previous.index));
  }
}

bool mempool_writer::add(node_id node, const mempool_transaction& offered, chain_probe& chain) {
  const auto known = stored(offered.txid);
  if (known && holds(node, offered.txid)) return true;
  if (!known && !offered.raw) return false;
  transaction_view tx;
  try {
    tx.parse(known ? known->raw : *offered.raw);
  } catch (const decode_error&) {
    return false;
  }
  if (tx.is_coinbase()) return false;
  for (const input_view& input : tx.inputs()) {
    if (chain.spender(node, input.previous)) return false;
  }
  replace_rivals(node, tx);
  connection_.run("INSERT INTO mempool_entry VALUES(?, ?, ?)", node,
                  known ? known->id : store(offered.txid, tx), now_);
  return true;
}

void mempool_writer::apply(const mempool_change& change) {
  chain_probe chain{connection_};
  for (const mempool_transaction& offered : change.added) {
    if (!add(change.node, offered, chain)) departed_[change.node].push_back(offered.txid);
  }
  for (const hash256& txid : change.evicted) {
    if (const auto leaving = stored(txid)) remove(change.node, *leaving, "evicted");
  }
}

void mempool_writer::mined(node_id node, const transaction_view& tx) {
  const auto contested = [&](const input_view& input) { return may_be_spent(input.previous); };
  if (std::ranges::none_of(tx.inputs(), contested)) return;
  const auto same = stored(tx.txid());
  if (!same || !remove(node, *same, "mined")) replace_rivals(node, tx);
}

void mempool_writer::linked(node_id node, const prepared_block& block) {
  if (block.transaction_count() == 1 || is_empty(node)) return;
  transaction_view tx;
  for (std::size_t index = 1; index < block.transaction_count(); ++index) {
    tx.parse(block.transaction(index));
    mined(node, tx);
  }
}

void mempool_writer::linked(node_id node, std::span<const block_extent> blocks) {
  if (blocks.empty() || is_empty(node)) return;
  std::int64_t transactions = 0;
  for (const block_extent& block : blocks) transactions += block.count - 1;
  const bool few_members = !connection_.integer(
      "SELECT 1 FROM mempool_entry WHERE node_internal_id = ? LIMIT 1 OFFSET ?", node,
      transactions / reads_per_probe);
  if (few_members) return recheck_against_chain(node);

  block_reader reader{connection_};
  for (const block_extent& block : blocks) {
    for (transaction_number number = block.first + 1; number <= block.last(); ++number) {
      mined(node, parse_stored(reader.transaction(block, number)));
    }
  }
}

void mempool_writer::recheck_against_chain(node_id node) {
  std::vector<hash256> txids;
  for (auto row = connection_.query(
           "SELECT transaction_hash FROM node_transaction WHERE node_internal_id = ?", node);
       row.step();) {
    txids.push_back(row.hash(0));
  }
  chain_probe chain{connection_};
  for (const hash256& txid : txids) {
    const auto held = stored(txid);
    if (!held) continue;
    const transaction_view tx = parse_stored(held->raw);
    for (const input_view& input : tx.inputs()) {
      const auto spender = chain.spender(node, input.previous);
      if (!spender) continue;
      if (spender == txid) {
        remove(node, *held, "mined");
      } else {
        replace(node, {*held});
      }
      break;
    }
  }
}

std::vector<mempool_departures> mempool_writer::departures() {
  std::vector<mempool_departures> all;
  for (auto& [node, txids] : departed_) {
    std::unordered_set<hash256> seen;
    std::erase_if(txids, [&, owner = node](const hash256& txid) {
      return !seen.insert(txid).second || holds(owner, txid);
    });
    if (!txids.empty()) all.push_back({node, std::move(txids)});
  }
  departed_.clear();
  return all;
}

// Rows are in order of removal, so only the first few need a look.

void expire_history(database& connection, std::string_view cutoff, std::int64_t rows) {
  connection.run(
      "DELETE FROM node_transaction_history WHERE removed_at < ? AND internal_id IN"
      " (SELECT internal_id FROM node_transaction_history ORDER BY 1 LIMIT ?)",
      cutoff, rows);
}

bool has_expired_history(database& connection, std::string_view cutoff) {
  return connection.integer(
             "SELECT removed_at < ? FROM node_transaction_history ORDER BY internal_id", cutoff) ==
         1;
}

}  // namespace dovetail::storage

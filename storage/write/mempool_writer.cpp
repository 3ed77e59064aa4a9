#include "storage/write/mempool_writer.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace dovetail::storage {
namespace {

/// Reading this many mined transactions costs about as much as probing the index for one.
constexpr std::int64_t reads_per_probe = 100;

}  // namespace

mempool_writer::mempool_writer(database& connection, mempool_key_writer& keys)
    : connection_{connection}, key_bits_{stored_key_bits(connection)}, keys_{keys} {}

void mempool_writer::begin(std::string now) {
  now_ = std::move(now);
  any_added_ = false;
  departed_.clear();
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
  const auto matches = [&](const input_view& input) {
    return input.previous.hash == txid && (!index || input.previous.index == *index);
  };
  std::vector<member> found;
  for (const std::int64_t id : unmined_candidates(connection_, keys, key_bits_)) {
    auto row = connection_.query(
        "SELECT id, hash, raw FROM mempool_entry JOIN mempool_transaction ON id = transaction_id"
        " WHERE node_internal_id = ? AND transaction_id = ?",
        node, id);
    if (row.step() && std::ranges::any_of(parse_stored(row.blob(2)).inputs(), matches)) {
      found.push_back({row.integer(0), row.hash(1), to_bytes(row.blob(2))});
    }
  }
  return found;
}

std::int64_t mempool_writer::store(const hash256& txid, const transaction_view& tx) {
  connection_.run("INSERT INTO mempool_transaction VALUES(NULL, ?, ?)", txid, tx.raw());
  const std::int64_t id = connection_.last_insert_id();
  keys_.add(id, txid, tx);
  return id;
}

bool mempool_writer::remove(node_id node, const member& leaving, std::string_view reason) {
  {
    // One INSERT ... SELECT would copy each page it touches into a statement journal.
    auto entry = connection_.query(
        "SELECT validated_at FROM mempool_entry WHERE node_internal_id = ? AND transaction_id = ?",
        node, leaving.id);
    if (!entry.step()) return false;
    connection_.run("INSERT INTO node_transaction_history VALUES(NULL, ?, ?, ?, ?, ?)", node,
                    leaving.txid, entry.text(0), now_, reason);
  }
  connection_.run("DELETE FROM mempool_entry WHERE node_internal_id = ? AND transaction_id = ?",
                  node, leaving.id);
  departed_[node].push_back(leaving.txid);
  if (!connection_.integer("SELECT 1 FROM node_chain CROSS JOIN mempool_entry"
                           " USING(node_internal_id) WHERE transaction_id = ?",
                           leaving.id)) {
    connection_.run("DELETE FROM mempool_transaction WHERE id = ?", leaving.id);
    keys_.retire(parse_stored(leaving.raw));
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
    if (!keys_.may_be_spent(input.previous)) continue;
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
    if (chain.spender(input.previous)) return false;
  }
  replace_rivals(node, tx);
  connection_.run("INSERT INTO mempool_entry VALUES(?, ?, ?)", node,
                  known ? known->id : store(offered.txid, tx), now_);
  return true;
}

void mempool_writer::apply(const mempool_change& change) {
  any_added_ = any_added_ || !change.added.empty();
  chain_probe chain{connection_, change.node};
  if (!change.added.empty()) chain.narrow_to_recent();
  for (const mempool_transaction& offered : change.added) {
    if (!add(change.node, offered, chain)) departed_[change.node].push_back(offered.txid);
  }
  for (const hash256& txid : change.evicted) {
    if (const auto leaving = stored(txid)) remove(change.node, *leaving, "evicted");
  }
}

void mempool_writer::mined(node_id node, const transaction_view& tx) {
  const auto contested = [&](const input_view& input) {
    return keys_.may_be_spent(input.previous);
  };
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
  chain_probe chain{connection_, node};
  for (const hash256& txid : txids) {
    const auto held = stored(txid);
    if (!held) continue;
    const transaction_view tx = parse_stored(held->raw);
    for (const input_view& input : tx.inputs()) {
      const auto spender = chain.spender(input.previous);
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
      return !seen.insert(txid).second || (any_added_ && holds(owner, txid));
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

#include "storage/write/mempool_writer.hpp"
#include "storage/core/sync_reader.hpp"

#include <algorithm>
#include <utility>

namespace dovetail::storage {
namespace {

/// Reading this many mined transactions costs about as much as probing the index for one.
constexpr std::int64_t reads_per_probe = 100;

}  // namespace

mempool_writer::mempool_writer(database& connection, mempool_key_writer& keys,
                               summary_builder& summary, int filter_bits)
    : connection_{connection},
      key_bits_{stored_key_bits(connection)},
      keys_{keys},
      summary_{summary},
      recent_spends_{filter_bits} {}

void mempool_writer::begin(std::string now) {
  now_ = std::move(now);
  departed_.clear();
}

transaction_view mempool_writer::parse_stored(byte_view raw) const {
  try {
    return transaction_view{raw};
  } catch (const decode_error& problem) {
    connection_.damaged(problem.what());
  }
}

bytes mempool_writer::stored_raw(std::int64_t id) {
  auto row = connection_.query("SELECT raw FROM mempool_transaction WHERE id = ?", id);
  if (!row.step()) connection_.damaged("an unmined transaction is missing");
  return to_bytes(row.blob(0));
}

bool mempool_writer::is_empty(node_id node) {
  return !connection_.query("SELECT 1 FROM mempool_entry WHERE node_internal_id = ?", node).step();
}

/// Of one output, or of any without `index`.
std::vector<hash256> mempool_writer::spenders(node_id node, const hash256& txid,
                                              std::optional<std::uint32_t> index) {
  const key_range keys = index ? spend_keys(outpoint{txid, *index}) : spend_keys(txid);
  const auto matches = [&](const input_view& input) {
    return input.previous.hash == txid && (!index || input.previous.index == *index);
  };
  std::vector<hash256> found;
  for (const std::int64_t id : unmined_candidates(connection_, keys, key_bits_)) {
    auto row = connection_.query(
        "SELECT hash, raw FROM mempool_entry JOIN mempool_transaction ON id = transaction_id"
        " WHERE node_internal_id = ? AND transaction_id = ?",
        node, id);
    if (row.step() && std::ranges::any_of(parse_stored(row.blob(1)).inputs(), matches)) {
      found.push_back(row.hash(0));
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

/// Returns whether the node held it. `tx` is given if it is in a block that was just linked.
bool mempool_writer::remove(mempool_removal& removal, const hash256& txid,
                            const transaction_view* tx) {
  const auto standing = standing_of(connection_, removal.node(), txid);
  if (!standing || !standing->held || !removal.add(*standing)) return false;
  departed_[removal.node()].insert(txid);
  const bytes raw = tx == nullptr ? stored_raw(standing->id) : bytes{};
  summary_.note(removal.node(), txid, removal.reason(), raw);
  if (standing->held_by_others) return true;
  if (tx != nullptr) {
    keys_.retire(*tx);
  } else {
    keys_.retire(parse_stored(raw));
  }
  return true;
}

void mempool_writer::replace(node_id node, std::vector<hash256> leaving) {
  mempool_removal replaced{connection_, node, msg::mempool_move::replaced, now_};
  while (!leaving.empty()) {
    const hash256 next = leaving.back();
    leaving.pop_back();
    if (!remove(replaced, next)) continue;
    for (const hash256& child : spenders(node, next, std::nullopt)) leaving.push_back(child);
  }
  replaced.flush();
}

std::vector<hash256> mempool_writer::rivals(node_id node, const transaction_view& tx) {
  std::vector<hash256> found;
  for (const input_view& input : tx.inputs()) {
    if (!keys_.may_be_spent(input.previous)) continue;
    for (const hash256& rival : spenders(node, input.previous.hash, input.previous.index)) {
      found.push_back(rival);
    }
  }
  return found;
}

bool mempool_writer::add(node_id node, const mempool_transaction& offered, chain_probe& chain) {
  const auto known = standing_of(connection_, node, offered.txid);
  if (known && known->held) return true;
  if (!known && !offered.raw) return false;
  const bytes known_raw = known ? stored_raw(known->id) : bytes{};
  transaction_view tx;
  try {
    tx.parse(known ? known_raw : *offered.raw);
  } catch (const decode_error&) {
    return false;
  }
  if (tx.is_coinbase()) return false;
  for (const input_view& input : tx.inputs()) {
    if (chain.spender(input.previous)) return false;
  }
  replace(node, rivals(node, tx));
  connection_.run("INSERT INTO mempool_entry VALUES(?, ?, ?)", node,
                  known ? known->id : store(offered.txid, tx), now_);
  summary_.note(node, offered.txid, msg::mempool_move::entered, tx.raw());
  return true;
}

void mempool_writer::apply(const mempool_change& change) {
  chain_probe chain{connection_, change.node};
  if (!change.added.empty()) chain.narrow_to_recent(recent_spends_);
  for (const mempool_transaction& offered : change.added) {
    if (add(change.node, offered, chain)) {
      departed_[change.node].erase(offered.txid);
    } else {
      departed_[change.node].insert(offered.txid);
    }
  }
  mempool_removal evicted{connection_, change.node, msg::mempool_move::evicted, now_};
  for (const hash256& txid : change.evicted) remove(evicted, txid);
  evicted.flush();
}

void mempool_writer::refuse(const mempool_change& change) {
  for (const mempool_transaction& offered : change.added)
    departed_[change.node].insert(offered.txid);
}

void mempool_writer::clear(node_id node) {
  for (const hash256& txid : sync_reader{connection_}.mempool(node)) {
    const mempool_standing standing = standing_of(connection_, node, txid).value();
    departed_[node].insert(txid);
    if (standing.held_by_others) continue;
    keys_.retire(parse_stored(stored_raw(standing.id)));
    connection_.run("DELETE FROM mempool_transaction WHERE id = ?", standing.id);
  }
  connection_.run("DELETE FROM mempool_entry WHERE node_internal_id = ?", node);
  summary_.give_up_on_detail();
}

void mempool_writer::confirm(mempool_removal& mined, const transaction_view& tx) {
  const auto contested = [&](const input_view& input) {
    return keys_.may_be_spent(input.previous);
  };
  if (std::ranges::none_of(tx.inputs(), contested) || remove(mined, tx.txid(), &tx)) return;
  if (auto losers = rivals(mined.node(), tx); !losers.empty()) {
    mined.flush();
    replace(mined.node(), std::move(losers));
  }
}

void mempool_writer::linked(const node_progress& chain, const prepared_block& block) {
  if (block.transaction_count() == 1 || is_empty(chain.node)) return;
  if (chain.tip.height - block.height < chain_probe::recent_blocks) recent_spends_.add(block);
  mempool_removal mined{connection_, chain.node, msg::mempool_move::mined, now_};
  transaction_view tx;
  for (std::size_t index = 1; index < block.transaction_count(); ++index) {
    tx.parse(block.transaction(index));
    confirm(mined, tx);
  }
  mined.flush();
}

void mempool_writer::linked(node_id node, std::span<const block_place> blocks) {
  if (blocks.empty() || is_empty(node)) return;
  std::int64_t transactions = 0;
  for (const block_place& block : blocks) transactions += block.transaction_count - 1;
  const bool few_members = !connection_.integer(
      "SELECT 1 FROM mempool_entry WHERE node_internal_id = ? LIMIT 1 OFFSET ?", node,
      transactions / reads_per_probe);
  if (few_members) return recheck_against_chain(node);

  block_reader reader{connection_};
  mempool_removal mined{connection_, node, msg::mempool_move::mined, now_};
  for (const block_place& block : blocks) {
    for (transaction_number number = block.first_transaction + 1;
         number <= block.last_transaction(); ++number) {
      confirm(mined, parse_stored(reader.transaction(block, number)));
    }
  }
  mined.flush();
}

void mempool_writer::recheck_against_chain(node_id node) {
  const std::vector<hash256> txids = sync_reader{connection_}.mempool(node);
  chain_probe chain{connection_, node};
  mempool_removal mined{connection_, node, msg::mempool_move::mined, now_};
  std::vector<hash256> losers;
  for (const hash256& txid : txids) {
    const bytes raw = stored_raw(standing_of(connection_, node, txid).value().id);
    const transaction_view tx = parse_stored(raw);
    for (const input_view& input : tx.inputs()) {
      const auto spender = chain.spender(input.previous);
      if (!spender) continue;
      if (spender == txid) {
        remove(mined, txid, &tx);
      } else {
        losers.push_back(txid);
      }
      break;
    }
  }
  mined.flush();
  replace(node, std::move(losers));
}

std::vector<mempool_departures> mempool_writer::departures() {
  std::vector<mempool_departures> all;
  for (const auto& [node, txids] : std::exchange(departed_, {})) {
    if (!txids.empty()) all.push_back({node, {txids.begin(), txids.end()}});
  }
  return all;
}

}  // namespace dovetail::storage

#include "storage/write/mempool/mempool_writer.hpp"

#include <algorithm>
#include <utility>

#include "storage/index/mempool_log.hpp"
#include "storage/index/unmined_index.hpp"

namespace dovetail::storage {
namespace {

/// Reading this many mined transactions costs about as much as probing a cold index for one.
constexpr std::int64_t reads_per_probe = 200;

}  // namespace

mempool_writer::mempool_writer(database& connection, mempool_key_writer& keys,
                               summary_builder& summary, std::int64_t arrivals_min, int filter_bits)
    : connection_{connection},
      keys_{keys},
      summary_{summary},
      arrivals_{connection, keys, arrivals_min},
      spends_{connection, keys, arrivals_},
      double_spend_proofs_{connection, arrivals_, spends_, summary},
      survey_{connection, keys, arrivals_},
      recent_spends_{connection, filter_bits} {}

void mempool_writer::begin(std::string now) {
  now_ = std::move(now);
  departed_.clear();
  spends_.forget_inputs();
}

void mempool_writer::finish() {
  double_spend_proofs_.finish(now_);
  arrivals_.save();
}

void mempool_writer::rolled_back() {
  double_spend_proofs_.rolled_back();
  arrivals_.rolled_back();
  survey_.rolled_back();
}

void mempool_writer::upkeep(std::int64_t transactions) {
  arrivals_.fold_is_due() ? arrivals_.fold() : recent_spends_.read_back(transactions);
}

bool mempool_writer::is_empty(node_id node) {
  return !connection_.integer("SELECT 1 FROM mempool_entry WHERE node_internal_id = ?", node) &&
         !arrivals_.has_any_of(node);
}

/// Returns whether the node held it. `tx` is given if it is in a block that was just linked.
bool mempool_writer::remove(mempool_removal& removal, const hash256& txid,
                            const transaction_view* tx) {
  if (arrivals_.has(txid)) arrivals_.fold();
  const auto standing = standing_of(connection_, removal.node(), txid);
  if (!standing || !standing->held || !removal.add(*standing)) return false;
  departed_[removal.node()].insert(txid);
  double_spend_proofs_.left(removal.node(), txid);
  const bytes raw = tx == nullptr ? folded_transaction(connection_, standing->id) : bytes{};
  summary_.note(removal.node(), txid, removal.reason(), raw);
  if (standing->held_by_others) return true;
  if (tx != nullptr) {
    keys_.retire(*tx);
  } else {
    keys_.retire(parse_stored(connection_, raw));
  }
  return true;
}

void mempool_writer::replace(node_id node, std::vector<hash256> leaving, const hash256& rival) {
  mempool_removal replaced{connection_, node, msg::mempool_move::replaced, now_, rival};
  while (!leaving.empty()) {
    const hash256 next = leaving.back();
    leaving.pop_back();
    if (!remove(replaced, next)) continue;
    for (const hash256& child : spends_.children(node, next)) leaving.push_back(child);
  }
  replaced.flush();
}

void mempool_writer::replace_stranded(node_id node, const transaction_view& rival) {
  for (const hash256& loser : stranded_[node].ruled_out_by(rival))
    replace(node, spends_.children(node, loser), rival.txid());
}

bool mempool_writer::add(node_id node, const mempool_transaction& offered, chain_probe& chain) {
  const auto known = arrivals_.standing(node, offered.txid);
  if (known && known->held) return true;
  const shared_bytes raw = known ? arrivals_.raw(known->id, offered.txid) : offered.raw;
  if (!raw) return false;
  transaction_view tx;
  try {
    tx.parse(*raw);
  } catch (const decode_error&) {
    return false;
  }
  if (tx.is_coinbase()) return false;
  for (const input_view& input : tx.inputs()) {
    if (chain.is_spent(input.previous)) return false;
  }
  replace_stranded(node, tx);
  if (known) {
    replace(node, spends_.rivals(node, tx, known->id), offered.txid);
    arrivals_.add(node, offered.txid, known->id, now_);
  } else {
    replace(node, spends_.rivals(node, tx), offered.txid);
    arrivals_.add(node, offered.txid, raw, tx, now_);
    spends_.add(tx);
  }
  double_spend_proofs_.entered(node, tx);
  summary_.note(node, offered.txid, msg::mempool_move::entered, tx.raw());
  return true;
}

void mempool_writer::add_all(node_id node, std::span<const mempool_transaction> added) {
  const std::vector<recent_block> recent = recent_blocks_of(connection_, node);
  recent_spends_.want(node, recent);
  // A few transactions do not wait for the reading, which upkeep then does.
  if (recent_spends_.unread() <= reads_per_probe * std::ssize(added)) {
    recent_spends_.read_back(recent_spends_.unread());
  }
  chain_probe chain{connection_, recent, recent_spends_};
  for (const mempool_transaction& offered : added) {
    if (add(node, offered, chain)) {
      departed_[node].erase(offered.txid);
    } else {
      departed_[node].insert(offered.txid);
    }
  }
}

void mempool_writer::apply(const mempool_change& change) {
  if (!change.added.empty()) add_all(change.node, change.added);
  mempool_removal evicted{connection_, change.node, msg::mempool_move::evicted, now_};
  for (const hash256& txid : change.evicted) remove(evicted, txid);
  evicted.flush();
  for (const shared_bytes& proof : change.proofs) double_spend_proofs_.offer(change.node, proof);
}

void mempool_writer::refuse(const mempool_change& change) {
  for (const mempool_transaction& offered : change.added)
    departed_[change.node].insert(offered.txid);
}

void mempool_writer::clear(node_id node) {
  double_spend_proofs_.clear(node);
  arrivals_.fold();
  for (const hash256& txid : unmined_index{connection_}.txids(node)) {
    const mempool_standing standing = standing_of(connection_, node, txid).value();
    departed_[node].insert(txid);
    if (standing.held_by_others) continue;
    keys_.retire(parse_stored(connection_, folded_transaction(connection_, standing.id)));
    connection_.run("DELETE FROM mempool_transaction WHERE id = ?", standing.id);
  }
  connection_.run("DELETE FROM mempool_entry WHERE node_internal_id = ?", node);
  count_clearing(connection_, node);
  summary_.give_up_on_detail();
}

void mempool_writer::confirm(mempool_removal& mined, const transaction_view& tx) {
  if (remove(mined, tx.txid(), &tx)) return;
  if (auto losers = spends_.rivals(mined.node(), tx); !losers.empty()) {
    mined.flush();
    replace(mined.node(), std::move(losers), tx.txid());
  }
}

void mempool_writer::unlinking(node_id node, block_height fork) {
  if (!is_empty(node)) stranded_[node].unmine(connection_, spends_, node, fork);
}

void mempool_writer::linked(node_id node, const prepared_block& block) {
  if (block.transaction_count() == 1 || is_empty(node)) return;
  transaction_view tx;
  for (std::size_t index = 1;
       index < block.transaction_count() && stranded_[node].concerns(block.height); ++index) {
    tx.parse(block.transaction(index));
    replace_stranded(node, tx);
  }
  mempool_removal mined{connection_, node, msg::mempool_move::mined, now_};
  for (const std::size_t index : spends_.contesting(block)) {
    tx.parse(block.transaction(index));
    confirm(mined, tx);
  }
  mined.flush();
}

void mempool_writer::linked(node_id node, std::span<const block_place> blocks) {
  if (blocks.empty() || is_empty(node)) return;
  block_reader reader{connection_};
  for (const block_place& block : blocks) {
    for (auto number = block.first_transaction + 1;
         number <= block.last_transaction() && stranded_[node].concerns(block.height); ++number) {
      replace_stranded(node, parse_stored(connection_, reader.transaction(block, number)));
    }
  }
  mempool_removal mined{connection_, node, msg::mempool_move::mined, now_};
  survey_.for_each_suspect(blocks, [&](const block_place& block, transaction_number number) {
    const transaction_view tx = parse_stored(connection_, reader.transaction(block, number));
    if (spends_.may_contest(tx)) confirm(mined, tx);
  });
  mined.flush();
}

std::vector<mempool_departures> mempool_writer::departures() {
  std::vector<mempool_departures> all;
  for (const auto& [node, txids] : std::exchange(departed_, {})) {
    if (!txids.empty()) all.push_back({node, {txids.begin(), txids.end()}});
  }
  return all;
}

}  // namespace dovetail::storage

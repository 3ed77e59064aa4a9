#include "storage/write/mempool/double_spend_proof_writer.hpp"

namespace dovetail::storage {

double_spend_proof_writer::proofs_of_node& double_spend_proof_writer::of(node_id node) {
  const auto [known, is_new] = nodes_.try_emplace(node);
  if (!is_new) return known->second;
  auto row = connection_.query(
      "SELECT transaction_hash, contested_transaction_hash FROM double_spend_proof"
      " WHERE node_internal_id = ?",
      node);
  while (row.step()) known->second.rows.emplace(row.hash(0), row.hash(1));
  return known->second;
}

void double_spend_proof_writer::offer(node_id node, const shared_bytes& raw) {
  try {
    if (raw) of(node).due.push_back({double_spend_proof::parse(*raw), raw});
  } catch (const decode_error&) {
    return;
  }
}

void double_spend_proof_writer::entered(node_id node, const transaction_view& tx) {
  proofs_of_node& known = of(node);
  if (known.rows.empty() && known.waiting.empty()) return;
  for (const input_view& input : tx.inputs()) {
    known.is_stale |= known.rows.contains(input.previous.hash);
    if (known.awaited.erase(input.previous) == 0) continue;
    std::erase_if(known.waiting, [&](const proof& early) {
      if (early.parsed.spent == input.previous) known.due.push_back(early);
      return early.parsed.spent == input.previous;
    });
  }
}

void double_spend_proof_writer::delete_row(node_id node, const hash256& txid) {
  connection_.run(
      "DELETE FROM double_spend_proof WHERE transaction_hash = ? AND node_internal_id = ?", txid,
      node);
}

void double_spend_proof_writer::left(node_id node, const hash256& txid) {
  proofs_of_node& known = of(node);
  if (known.rows.erase(txid) == 0) return;
  delete_row(node, txid);
  known.is_stale = true;
}

void double_spend_proof_writer::clear(node_id node) {
  connection_.run("DELETE FROM double_spend_proof WHERE node_internal_id = ?", node);
  nodes_.erase(node);
}

void double_spend_proof_writer::attach(node_id node, const proof& next, std::string_view now) {
  proofs_of_node& known = of(node);
  const outpoint& spent = next.parsed.spent;
  const auto spender = spends_.spender(node, spent);
  if (!spender) {
    known.waiting.push_back(next);
    known.awaited.insert(spent);
    if (known.waiting.size() <= waiting_max) return;
    known.awaited.erase(known.awaited.find(known.waiting.front().parsed.spent));
    return known.waiting.pop_front();
  }
  if (std::exchange(known.rows[*spender], *spender) == *spender) return;
  connection_.run(
      "INSERT OR REPLACE INTO double_spend_proof VALUES(?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7)", node,
      *spender, spent.hash, spent.index, next.parsed.id, byte_view{*next.raw}, now);
  announce(node, *spender);
  known.is_stale = true;
}

// Breadth first, so that each descendant has the proof of its nearest such ancestor.
void double_spend_proof_writer::spread(node_id node) {
  std::map<hash256, hash256>& rows = of(node).rows;
  std::map<hash256, hash256> wanted;
  std::deque<hash256> next;
  for (const auto& [txid, contested] : rows) {
    if (txid != contested) continue;
    wanted.emplace(txid, txid);
    next.push_back(txid);
  }
  for (; !next.empty(); next.pop_front()) {
    const hash256 contested = wanted.at(next.front());
    for (const hash256& child : spends_.children(node, next.front())) {
      if (wanted.emplace(child, contested).second) next.push_back(child);
    }
  }
  for (const auto& [txid, contested] : rows) {
    if (wanted.contains(txid)) continue;
    delete_row(node, txid);
    announce(node, txid);
  }
  for (const auto& [txid, contested] : wanted) {
    if (const auto row = rows.find(txid); row != rows.end() && row->second == contested) continue;
    connection_.run(
        "INSERT OR REPLACE INTO double_spend_proof SELECT node_internal_id, ?, transaction_hash,"
        " outpoint_transaction_hash, outpoint_index, proof_hash, proof, received_at"
        " FROM double_spend_proof WHERE transaction_hash = ? AND node_internal_id = ?",
        txid, contested, node);
    announce(node, txid);
  }
  rows = std::move(wanted);
}

void double_spend_proof_writer::announce(node_id node, const hash256& txid) {
  if (const auto standing = arrivals_.standing(node, txid))
    summary_.note(node, txid, msg::mempool_move::proof_changed, *arrivals_.raw(standing->id, txid));
}

void double_spend_proof_writer::finish(std::string_view now) {
  for (auto& [node, known] : nodes_) {
    for (const proof& next : std::exchange(known.due, {})) attach(node, next, now);
    if (std::exchange(known.is_stale, false)) spread(node);
  }
}

}  // namespace dovetail::storage

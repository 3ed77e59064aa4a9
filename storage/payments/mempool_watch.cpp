#include "storage/payments/mempool_watch.hpp"

#include "storage/read/double_spends.hpp"
#include "storage/read/fate.hpp"

namespace dovetail::payments {

bool mempool_watch::advance(step& now, const cursor& reached) {
  reached_height_ = reached.at.whole_height();
  cursor_text_ = now.text_of(reached);
  // A round that takes several steps is finished first, or a busy mempool could keep it from ever
  // ending.
  const bool has_moved = std::exchange(node_, now.chain().node) != now.chain().node;
  if (has_moved) changes_ = {};
  if (std::exchange(was_caught_up_, false) || has_moved) raise_doubts(now);
  // Doubts go before arrivals, so that a payment is dropped before its replacement comes.
  while (settle_doubts(now)) {
    if (voided_.empty() && arrivals_.empty()) return was_caught_up_ = report_proofs(now);
    read_some(now, voided_.empty() ? arrivals_ : voided_);
    if (now.is_over()) break;
  }
  return false;
}

void mempool_watch::raise_doubts(step& now) {
  doubts_.insert(doubts_.end(), undecided_.begin(), undecided_.end());
  if (!reports_unconfirmed_) return;
  const auto news = changes_.next(now.source(), node_, now.limits.mempool_changes);
  if (news.was_cleared) {
    for (auto& [txid, known] : payers_) {
      if (known.holder == node_) known.holder = 0;
    }
  }
  if (news.starts_over) start_over(now);
  for (const hash256& txid : news.left) {
    if (payers_.contains(txid)) doubts_.push_back(txid);
  }
  for (const auto& each : news.entered) {
    if (arrivals_.empty() || arrivals_.back().last + 1 != each.id) arrivals_.push_back({each.id});
    arrivals_.back().last = each.id;
  }
}

void mempool_watch::start_over(step& now) {
  doubts_.clear();
  for (const auto& [txid, known] : payers_) doubts_.push_back(txid);
  arrivals_.clear();
  query::reader& source = now.source();
  if (now.watched.index_hashes().size() > now.limits.probed_scripts) {
    const auto newest = source.first_in({query::first_mempool_id}, query::direction::backwards);
    if (newest) arrivals_.push_back({query::first_mempool_id, newest->id});
    return;
  }
  std::set<query::transaction_id> paying;
  for (const hash256& hash : now.watched.index_hashes()) {
    const auto found = source.paying(ledger::subject_kind::script, hash, {});
    paying.insert(found.begin(), found.end());
  }
  for (const query::transaction_id id : paying) arrivals_.push_back({id, id});
}

void mempool_watch::read_some(step& now, std::deque<query::transaction_range>& unread) {
  transaction_view parsed;
  std::int64_t count = 0;
  query::transaction_range& ids = unread.front();
  now.source().scan(ids, query::direction::forwards, [&](query::transaction_id id, byte_view raw) {
    if (now.pays(id, raw, parsed)) {
      payer& known = payers_[doubts_.emplace_back(parsed.txid())];
      id < query::first_mempool_id ? void(known.voided_at = reached_height_) : void(known.id = id);
      if (known.inputs.empty()) {
        known.inputs.reserve(parsed.inputs().size());
        for (const input_view& each : parsed.inputs()) known.inputs.push_back(each.previous);
        input_count_ += known.inputs.size();
      }
    }
    ids.first = id + 1;
    return ++count < now.limits.rows_per_read;
  });
  if (count < now.limits.rows_per_read || ids.first > ids.last) unread.pop_front();
}

bool mempool_watch::report_proofs(step& now) {
  if (payers_.empty()) return true;
  for (const hash256& txid : query::transactions_with_proofs(now.source(), node_)) {
    const auto found = payers_.find(txid);
    if (found == payers_.end()) continue;
    payer& known = found->second;
    if (!known.is_wholly_reported || known.proof_is_reported) continue;
    if (now.is_full()) return false;
    now.report({{"event", "double_spend"}, {"transaction_hash", txid.hex()}}, cursor_text_);
    known.proof_is_reported = true;
  }
  return true;
}

bool mempool_watch::settle_doubts(step& now) {
  while (!doubts_.empty()) {
    if (now.is_full()) return false;
    const hash256 txid = doubts_.front();
    doubts_.pop_front();
    const auto found = payers_.find(txid);
    if (found == payers_.end()) continue;
    payer& known = found->second;
    undecided_.erase(txid);
    if (reports_unconfirmed_ && now.source().in_mempool(node_, txid)) {
      report_held(now, txid, known);
    } else if ((known.is_announced || known.voided_at) && !conclude(now, txid, known)) {
      undecided_.insert(txid);
    } else {
      input_count_ -= known.inputs.size();
      payers_.erase(found);
    }
    if (!doubts_.empty() && now.is_over()) return false;
  }
  return true;
}

void mempool_watch::report_held(step& now, const hash256& txid, payer& known) {
  known.holder = node_;
  if (known.is_wholly_reported) return;
  // One that has left and come back has a new id, under which it will arrive again.
  const auto copy = known.id == 0 ? std::nullopt : now.source().load(known.id);
  if (!copy) return;
  for (; known.next_output < copy->view.outputs().size(); ++known.next_output) {
    if (!now.watched.is_paid_by(copy->view.outputs()[known.next_output])) continue;
    if (now.is_full()) return doubts_.push_front(txid);
    now.report_payment(copy->view, txid, known.next_output, std::nullopt, cursor_text_);
    known.is_announced = true;
  }
  known.is_wholly_reported = true;
}

bool mempool_watch::conclude(step& now, const hash256& txid, const payer& known) {
  const query::fate fate = query::fate_of(now.view, txid, known.inputs);
  std::optional<query::departure> end{{std::string{to_string(fate.status)}, fate.replaced_by}};
  if (fate.copy) {
    if (now.view.position_of(*fate.copy).value().height > reached_height_) return false;
    // If it is still announced, it was mined below where the stream began and will not come again.
    if (!known.is_announced) return true;
  } else if (!known.is_announced && !fate.replaced_by) {
    return reached_height_ > known.voided_at.value() + voided_blocks_max;
  } else if (fate.status == query::transaction_status::absent) {
    end = departure_of(now, txid, known.holder);
  }
  if (!end) return false;
  now.report({{"event", "dropped"},
              {"transaction_hash", txid.hex()},
              {"reason", end->reason},
              {"replaced_by", end->replaced_by ? json(end->replaced_by->hex()) : json()}},
             cursor_text_);
  return true;
}

std::optional<query::departure> mempool_watch::departure_of(step& now, const hash256& txid,
                                                            node_id holder) const {
  if (holder == node_) {
    // The history has expired, or names a block or a rival that has since gone. A block that is
    // still on its way may settle it.
    if (!now.chain().complete(reached_height_ + 1)) return {};
    return query::departure{"evicted"};
  }
  // This node has never had it, so only the word of the one that did can count.
  if (holder == 0 || now.source().in_mempool(holder, txid)) return {};
  auto left = query::last_departure(now.source(), holder, txid);
  return left && left->reason != "mined" ? left : std::nullopt;
}

void mempool_watch::note_mined(const hash256& txid, bool is_wholly_reported) {
  const auto found = payers_.find(txid);
  if (found == payers_.end()) return;
  payer& known = found->second;
  known = {.id = known.id,
           .inputs = std::move(known.inputs),
           .holder = known.holder,
           .is_announced = known.is_announced && !is_wholly_reported};
  doubts_.push_back(txid);
}

std::size_t mempool_watch::size_bytes() const {
  // A tree's node has three pointers and a colour, and each allocation a header.
  constexpr std::size_t bytes_per_node = 48 + sizeof(hash256);
  return (bytes_per_node + sizeof(payer) + 16) * payers_.size() + sizeof(outpoint) * input_count_ +
         bytes_per_node * undecided_.size() + sizeof(hash256) * doubts_.size() +
         sizeof(query::transaction_range) * (arrivals_.size() + voided_.size());
}

}  // namespace dovetail::payments

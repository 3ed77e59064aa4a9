#include "storage/payments/mempool_watch.hpp"

#include "storage/read/double_spends.hpp"
#include "storage/read/fate.hpp"

namespace dovetail::payments {

bool mempool_watch::advance(step& now, const cursor& reached) {
  reached_height_ = reached.at.whole_height();
  cursor_text_ = now.text_of(reached);
  if (!first_tip_) first_tip_ = now.chain().tip.height;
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

bool mempool_watch::drop_replaced(step& now, const cursor& reached, const place& goal) {
  if (reached.at >= goal) return true;
  const std::pair wanted{goal, now.chain().tip.hash};
  if (!sweep_from_) {
    if (std::exchange(swept_for_, wanted) == wanted) return true;
    sweep_from_ = hash256{};
  }
  cursor_text_ = now.text_of(reached);
  for (auto next = payers_.lower_bound(*sweep_from_); next != payers_.end();) {
    const hash256 txid = next->first;
    const payer& known = next->second;
    ++next;
    const bool is_replaced = !known.reported.empty() &&
                             !now.source().in_mempool(now.chain().node, txid) &&
                             query::fate_of(now.view, txid, known.inputs).replaced_by;
    if (is_replaced && conclude(now, txid, known)) forget(txid);
    if (next != payers_.end() && now.is_over()) {
      sweep_from_ = next->first;
      return false;
    }
  }
  sweep_from_.reset();
  return swept_for_ == wanted && !now.is_full();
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
  if (std::exchange(must_start_over_, false) || news.starts_over) return start_over(now);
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
  if (now.spends || now.watched.index_hashes().size() > now.limits.probed_scripts) {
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
  bool goes_on = true;
  query::transaction_range& ids = unread.front();
  now.source().scan(ids, query::direction::forwards, [&](query::transaction_id id, byte_view raw) {
    if (now.concerns(id, raw, parsed)) note_payer(now, id, parsed);
    ids.first = id + 1;
    return goes_on = ++count < now.limits.rows_per_read && !(now.spends && now.is_over());
  });
  if (goes_on || ids.first > ids.last) unread.pop_front();
}

void mempool_watch::note_payer(step& now, query::transaction_id id,
                               const transaction_view& parsed) {
  const hash256 txid = doubts_.emplace_back(parsed.txid());
  payer& known = payers_[txid];
  const bool is_mined = id < query::first_mempool_id;
  is_mined ? void(known.voided_at = reached_height_) : void(known.id = id);
  // The list may have grown since it was last read.
  known.is_wholly_reported = false;
  known.read(parsed, now.watched);
  note_change(txid, known);
  if (!now.spends || is_mined || known.is_announced) return;
  // A child may have reached the store first, when nothing said whose output it spends.
  for (const query::transaction_id child : now.source().spending(txid, std::nullopt)) {
    if (child >= query::first_mempool_id && child < id) arrivals_.push_back({child, child});
  }
}

void mempool_watch::note_change(const hash256& txid, payer& known) {
  payer_bytes_ -= std::exchange(known.counted_bytes, known.size_bytes());
  payer_bytes_ += known.counted_bytes;
  if (changed_) changed_->insert(txid);
}

void mempool_watch::forget(const hash256& txid) {
  payer& known = payers_.at(txid);
  note_change(txid, known);
  payer_bytes_ -= known.counted_bytes;
  undecided_.erase(txid);
  payers_.erase(txid);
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
    note_change(txid, known);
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
      note_change(txid, known);
    } else if ((known.is_announced || known.voided_at) && !conclude(now, txid, known)) {
      undecided_.insert(txid);
    } else {
      forget(txid);
    }
    if (!doubts_.empty() && now.is_over()) return false;
  }
  return true;
}

void mempool_watch::report_held(step& now, const hash256& txid, payer& known) {
  known.holder = node_;
  known.is_restored = false;
  if (known.is_wholly_reported) return;
  // One that has left and come back has a new id, under which it will arrive again.
  const auto copy = known.id == 0 ? std::nullopt : now.source().load(known.id);
  if (!copy) return;
  for (auto part = now.next_part(copy->view, known.id, 0); part;
       part = now.next_part(copy->view, known.id, *part + 1)) {
    const auto later = std::ranges::lower_bound(known.reported, *part);
    if (later != known.reported.end() && *later == *part) continue;
    if (now.is_full()) return doubts_.push_front(txid);
    now.report_part(copy->view, txid, *part, nullptr, cursor_text_);
    known.reported.insert(later, *part);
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
    end = departure_of(now, txid, known);
  }
  if (!end) return false;
  const auto successor = end->replaced_by ? now.view.find(*end->replaced_by) : fate.copy;
  now.report({{"event", "dropped"},
              {"transaction_hash", txid.hex()},
              {"reason", end->reason},
              {"replaced_by", end->replaced_by ? json(end->replaced_by->hex()) : json()},
              {"still_paid", successor && known.is_matched_by(successor->view, now.watched)}},
             cursor_text_);
  return true;
}

std::optional<query::departure> mempool_watch::departure_of(step& now, const hash256& txid,
                                                            const payer& known) const {
  const node_id holder = known.holder;
  if (holder == node_) {
    // The store may have lost its mempool meanwhile, and will have listed it by the next block.
    if (known.is_restored && reached_height_ <= first_tip_.value() &&
        !query::last_departure(now.source(), node_, txid)) {
      return {};
    }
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
  known.voided_at.reset();
  known.reported.clear();
  known.is_announced = known.is_announced && !is_wholly_reported;
  known.is_wholly_reported = known.proof_is_reported = false;
  note_change(txid, known);
  doubts_.push_back(txid);
}

void mempool_watch::restore(const storage::unconfirmed_states& told) {
  for (const auto& [txid, state] : told) {
    note_change(txid, payers_[txid] = payer::of_state(state));
    doubts_.push_back(txid);
  }
  changed_.emplace();
}

storage::unconfirmed_states mempool_watch::take_changes() {
  storage::unconfirmed_states states;
  for (const hash256& txid : std::exchange(changed_.value(), {})) {
    const auto found = payers_.find(txid);
    states.emplace_back(txid, found == payers_.end() ? bytes{} : found->second.state());
  }
  return states;
}

std::size_t mempool_watch::size_bytes() const {
  // A tree's node has three pointers and a colour, and each allocation a header.
  constexpr std::size_t bytes_per_node = 48 + sizeof(hash256);
  return bytes_per_node * payers_.size() + payer_bytes_ + bytes_per_node * undecided_.size() +
         sizeof(hash256) * doubts_.size() +
         sizeof(query::transaction_range) * (arrivals_.size() + voided_.size());
}

}  // namespace dovetail::payments

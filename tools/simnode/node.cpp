#include "tools/simnode/node.hpp"

#include <utility>

#include "tools/simnode/session.hpp"

namespace dovetail::simnode {

node::node(network chain_network, std::shared_ptr<block_tree> tree, block_id tip)
    : network_{std::move(chain_network)}, tree_{std::move(tree)}, chain_{tree_->branch(tip)} {}

node::~node() = default;

void node::set_tip(block_id tip) {
  const auto joined = switch_chain(tip, old_blocks::served);
  for (const auto& [id, peer] : sessions_) peer->announce_blocks(joined);
}

void node::rewind(block_id tip) { switch_chain(tip, old_blocks::refused); }

void node::push_block(block_id tip) {
  switch_chain(tip, old_blocks::served);
  for (const auto& [id, peer] : sessions_) peer->push_block(tip);
}

std::vector<block_id> node::switch_chain(block_id tip, old_blocks leaving) {
  std::vector<block_id> joined;
  auto fork = tip;
  for (; !on_chain(fork); fork = (*tree_)[fork].parent) joined.push_back(fork);
  std::ranges::reverse(joined);

  const auto kept = (*tree_)[fork].height + 1;
  const std::vector<block_id> left(chain_.begin() + kept, chain_.end());
  for (const auto id : left) departed_[id] = leaving;
  chain_.resize(kept);
  chain_.insert(chain_.end(), joined.begin(), joined.end());

  readmit(left);
  for (const auto id : joined) {
    pool_.confirm((*tree_)[id].raw);
    unloaded_.confirm((*tree_)[id].raw);
  }
  return joined;
}

void node::readmit(const std::vector<block_id>& left) {
  if (!acts.readmits_transactions) return;
  std::vector<hash256> coinbases;
  transaction_view tx;
  for (const auto id : left) {
    for (block_view view{(*tree_)[id].raw}; view.next(tx);) {
      if (tx.is_coinbase()) {
        coinbases.push_back(tx.txid());
      } else {
        pool_.add(raw_transaction{tx.raw()});
      }
    }
  }
  for (const auto& txid : coinbases) pool_.evict(txid);
}

bool node::on_chain(block_id id) const {
  const auto at = (*tree_)[id].height;
  return at <= height() && chain_[at] == id;
}

bool node::serves(block_id id) const {
  if ((*tree_)[id].height < std::max(acts.first_on_disk, acts.snapshot_height)) return false;
  return on_chain(id) || (departed_.contains(id) && departed_.at(id) == old_blocks::served);
}

void node::add_transactions(std::vector<raw_transaction> transactions) {
  std::vector<hash256> accepted;
  for (auto& tx : transactions) {
    const auto txid = tx.txid;
    if (pool_.add(std::move(tx))) accepted.push_back(txid);
  }
  for (const auto& [id, peer] : sessions_) peer->announce_arrivals(accepted);
}

void node::add_transaction(raw_transaction tx) { add_transactions({std::move(tx)}); }

ruling node::offer(raw_transaction tx, sender from) {
  ruling made = acts.judges_transactions ? admission_.judge(tx, from, *tree_, tip(), pool_)
                                         : ruling{.accepted = true};
  if (from == sender::peer) {
    const bool is_held = pool_.find(tx.txid) != nullptr;
    if (is_held ? acts.permits().forcerelay : made.accepted) ++log.relayed[tx.txid];
    log.highest_fee_from_peer = std::max(log.highest_fee_from_peer, made.fee);
  }
  if (made.accepted) add_transaction(std::move(tx));
  if (network_.family == chain_family::bch && !made.proof.empty() &&
      proven_.insert(made.rival).second) {
    add_proof(made.proof);
  }
  return made;
}

void node::set_mempool_minimum(std::int64_t rate) {
  admission_.mempool_minimum = rate;
  for (const auto& [id, peer] : sessions_) peer->send_fee_filter();
}

std::int64_t node::fee_filter() const {
  double step = satoshis_per_kb_min / 2.0;
  while (step * 1.1 < static_cast<double>(admission_.mempool_minimum)) step *= 1.1;
  return std::max(static_cast<std::int64_t>(step), satoshis_per_kb_min);
}

void node::add_proof(bytes proof) {
  const hash256 proof_id = sha256d(proof);
  double_spends_[proof_id] = std::move(proof);
  for (const auto& [id, peer] : sessions_) peer->announce_proof(proof_id);
}

void node::restart() {
  drop_peers();
  for (auto& tx : pool_.transactions()) unloaded_.add(std::move(tx));
  pool_.clear();
  announced_.clear();
}

void node::load_mempool(std::size_t count) {
  auto waiting = unloaded_.transactions();
  unloaded_.clear();
  for (std::size_t i = 0; i < waiting.size(); ++i) {
    (i < count ? pool_ : unloaded_).add(std::move(waiting[i]));
  }
}

void node::start_reindex() {
  restart();
  tip_before_reindex_ = tip_before_reindex_.value_or(tip());
  acts.syncing = initial_sync::ignores_getheaders;
  // Not a reorganisation, so no transaction goes back to the mempool.
  for (; height() > 0; chain_.pop_back()) departed_[tip()] = old_blocks::refused;
}

void node::reindex_to(block_height height) {
  const auto old_tip = tip_before_reindex_.value();
  switch_chain(tree_->ancestor(old_tip, std::max(height, this->height())), old_blocks::served);
  if (tip() != old_tip) return;
  tip_before_reindex_.reset();
  acts.syncing = initial_sync::done;
  load_mempool();
}

bool node::has_room_for_peer() const {
  if (!acts.connections_max) return true;
  const auto open = std::ranges::count_if(sessions_, [](const auto& entry) {
    return !entry.second->closed() && !entry.second->silenced();
  });
  return std::cmp_less(open, *acts.connections_max);
}

session_id node::connect() {
  const auto id = static_cast<session_id>(++log.connections);
  auto peer = std::make_unique<session>(*this, id);
  if (!has_room_for_peer()) {
    ++log.turned_away;
    peer->hang_up();
  }
  sessions_.emplace(id, std::move(peer));
  return id;
}

void node::receive(session_id id, byte_view data, time_point now) {
  sessions_.at(id)->receive(data, now);
}

std::optional<time_point> node::next_due(session_id id) const {
  return sessions_.at(id)->next_due();
}

void node::read(session_id id, time_point now, bytes& out, std::size_t bytes_max) {
  sessions_.at(id)->read(now, out, bytes_max);
}

bool node::closed(session_id id) const { return sessions_.at(id)->closed(); }

void node::disconnect(session_id id) { sessions_.erase(id); }

void node::drop_peers() {
  for (const auto& [id, peer] : sessions_) peer->hang_up();
}

void node::drop_peers_other_than(session_id offender) {
  for (const auto& [id, peer] : sessions_) {
    if (id == offender || peer->closed()) continue;
    ++log.bystanders_dropped;
    peer->hang_up();
  }
}

void node::silence_links() {
  for (const auto& [id, peer] : sessions_) peer->silence();
}

}  // namespace dovetail::simnode

// The part of `broadcaster` that decides whether a transaction leaves, and by which way.

#include "actors/broadcaster/broadcaster.hpp"

namespace dovetail {

// This is called again after each look at the store, until the broadcast is sent or ended.
void broadcaster::try_to_send(request_id id, broadcast& open, turn& current) {
  const followed& node = nodes_.at(open.asked.node);
  if (const auto excess = open.fee.excess())
    return withhold(id, open, refused_unsent(*excess), current);
  if (node.rpc != nullptr && !open.rpc_has_failed) return send_by_rpc(id, open, current);
  if (node.rpc_only) {
    const std::string problem = node.rpc != nullptr ? node.rpc->problem() : "it is not set";
    return conclude(id, not_sent("rpc_only is set, and RPC failed: " + problem), current);
  }
  if (!open.txid) return conclude(id, refused_unsent(open.objection), current);
  if (awaits_parent(id, open, current)) return;
  if (const auto doubt = open.fee.doubt(); doubt && !settings_->broadcast.allow_unknown_fee) {
    const bool is_unanswered = open.fee.missing_parent() && !open.parent_denied;
    const char* cause = is_unanswered ? "the node is not answering. " : "";
    return withhold(id, open, not_sent(cause + *doubt), current);
  }
  send_by_p2p(id, open, current);
}

bool broadcaster::awaits_parent(request_id id, broadcast& open, turn& current) {
  const auto is_unsent = [&](request_id parent) {
    return open_.contains(parent) && open_.at(parent).sent_by == route::none;
  };
  if (std::ranges::any_of(open.parents, is_unsent)) return true;
  const auto parent = open.fee.missing_parent();
  if (!parent || current.now() >= open.began + parent_time) return false;
  if (std::exchange(open.parent_asked, parent) != parent) {
    open.parent_denied.reset();
    current.send(to::connection(open.asked.node), msg::probe_transaction{id, *parent});
  }
  // A node serves a new transaction only once it has announced it, which may wait for a timer.
  return !open.parent_denied || (open.parent_denied == msg::promptness::unknown &&
                                 !settings_->broadcast.allow_unknown_fee);
}

// A refusal invites the user to pay another way, so it must not be said of what the node holds.
void broadcaster::withhold(request_id id, broadcast& open, const broadcast_outcome& outcome,
                           turn& current) {
  if (!open.evidence.was_stored) return conclude(id, outcome, current);
  open.sent_by = route::withheld;
  open.objection = open.fee.excess().value_or(open.fee.doubt().value_or(""));
  open.evidence.word = msg::node_word::silent;
  open.evidence.is_over_cap = open.fee.excess().has_value();
  open.evidence.listing_asked = true;
  current.send(to::connection(open.asked.node), msg::probe_transaction{id, *open.txid, true});
}

void broadcaster::send_by_p2p(request_id id, broadcast& open, turn& current) {
  open.sent_by = route::p2p;
  current.send(to::connection(open.asked.node),
               msg::broadcast_transaction{id, *open.txid, open.asked.raw});
}

rpc::sending_limits broadcaster::limits_for(const followed& node, bool is_fee_checked) const {
  const auto& cap = settings_->broadcast.max_fee_rate;
  if (node.family == chain_family::bch) return {.lifts_fee_cap = cap && is_fee_checked};
  return {.max_fee_rate = cap,
          .allows_burning = node.family == chain_family::btc && !node.lacks_burn_limit};
}

void broadcaster::send_by_rpc(request_id id, broadcast& open, turn& current) {
  open.sent_by = route::rpc;
  const followed& node = nodes_.at(open.asked.node);
  const auto limits = limits_for(node, open.txid && open.fee.rate());
  const auto read = [this, id, limits](std::string_view body, turn& then) {
    const rpc::sending_reply said = rpc::read_sending(body);
    broadcast* answered = find(id);
    if (answered == nullptr) return;
    if (!said.is_usage || !limits.allows_burning) return take_rpc_reply(id, said, then);
    nodes_.at(answered->asked.node).lacks_burn_limit = true;
    send_by_rpc(id, *answered, then);
  };
  const auto do_without = [this, id](turn& then) {
    if (broadcast* unsent = find(id)) {
      unsent->sent_by = route::none;
      unsent->rpc_has_failed = true;
      try_to_send(id, *unsent, then);
    }
  };
  const auto if_lost = [this, id, line = node.rpc](turn& then) {
    handle(msg::broadcast_answered{id, msg::node_word::hung_up,
                                   "the node's RPC was sent it, and failed: " + line->problem()},
           then);
  };
  node.rpc->submit(
      {rpc::sending_request(*open.asked.raw, limits), read, do_without, if_lost, open.deadline},
      current);
}

void broadcaster::handle(const msg::rpc_finished& finished, turn& current) {
  lines_.at(finished.node).finish(finished, current);
}

void broadcaster::take_rpc_reply(request_id id, const rpc::sending_reply& said, turn& current) {
  broadcast& open = open_.at(id);
  if (!open.txid) open.txid = said.txid;
  if (said.txid && said.txid != open.txid) throw decode_error{"it answered with another txid"};
  handle(msg::broadcast_answered{id, said.word, said.reason}, current);
  if (said.word == msg::node_word::in_mempool && open_.contains(id) && !open.evidence.was_stored)
    store_what_rpc_took(id, open, current);
}

// The announcement may take seconds. A node that already had the transaction may have it with other
// witnesses, so its own copy is fetched.
void broadcaster::store_what_rpc_took(request_id id, const broadcast& open, turn& current) {
  const auto store = [node = open.asked.node, txid = *open.txid](shared_bytes raw, turn& then) {
    then.send(to::mempool_tracker, msg::transaction_held{node, {txid, std::move(raw)}});
  };
  const followed& node = nodes_.at(open.asked.node);
  if (node.family == chain_family::bch) return store(open.asked.raw, current);
  // Under Bitcoin Core's `privatebroadcast` it is not in the mempool, so there is nothing to await.
  const auto accept = [this, id](turn& then) {
    if (open_.contains(id)) conclude(id, {verdict::accepted}, then);
  };
  const auto read = [store, accept, txid = *open.txid](std::string_view body, turn& then) {
    shared_bytes raw = rpc::read_fetching(body, txid);
    raw ? store(std::move(raw), then) : accept(then);
  };
  node.rpc->submit({rpc::fetching_request(*open.txid), read, accept, accept, open.deadline},
                   current);
}

}  // namespace dovetail

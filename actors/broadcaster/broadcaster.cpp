#include "actors/broadcaster/broadcaster.hpp"

namespace dovetail {

void broadcaster::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  if (!is_looking_) begin_looks();
  store_.flush();
}

void broadcaster::handle(const msg::start& started, turn& current) {
  next_ = request_id::first(started.incarnation);
  for (const node_spec& node : started.nodes) handle(msg::node_added{node}, current);
}

void broadcaster::handle(const msg::node_added& added, turn& /*current*/) {
  const node_spec& spec = added.node;
  const bool rpc_only = std::ranges::any_of(
      settings_->nodes, [&](const auto& set) { return set.name == spec.name && set.rpc_only; });
  followed& node = nodes_[spec.id] = {spec.network.family, spec.name, rpc_only};
  if (const auto* set = rpc_settings_of(*settings_, spec)) {
    const char* instead = rpc_only ? "nothing is broadcast" : "P2P is used";
    node.rpc = &lines_.try_emplace(spec.id, *rpc_, spec, *set, instead).first->second;
  }
}

void broadcaster::handle(const msg::node_removed& removed, turn& current) {
  std::vector<request_id> stranded;
  for (const auto& [id, open] : open_) {
    if (open.asked.node == removed.node) stranded.push_back(id);
  }
  for (const request_id id : stranded) {
    conclude(id, {verdict::unknown, "the node was removed", open_.at(id).is_sent()}, current);
  }
  nodes_.erase(removed.node);
}

void broadcaster::handle(const msg::relay_terms& terms, turn& /*current*/) {
  const auto node = nodes_.find(terms.node);
  if (node == nodes_.end()) return;
  node->second.terms = terms;
  // The node may have restarted, perhaps as another version, and then it judges afresh.
  node->second.lacks_burn_limit = false;
  precedents_.erase_keys([&](const precedent_key& key) { return key.first == terms.node; });
}

std::optional<std::string> broadcaster::obstacle_for(actor_id asker, node_id node) const {
  if (asker.kind == actor_kind::http && !settings_->http.broadcast) {
    return "broadcasting is turned off on this server";
  }
  if (!nodes_.contains(node)) return fmt::format("no followed node has the id {}", node);
  return std::nullopt;
}

std::optional<std::string> broadcaster::pace(std::size_t transactions, std::size_t size,
                                             instant now) {
  if (spaced_until_ - now >= spacing * std::int64_t{waiting_max}) {
    return fmt::format("more than {} transactions a second are coming; try again", 1s / spacing);
  }
  const auto count = static_cast<std::int64_t>(transactions + size / bytes_per_spacing);
  spaced_until_ = std::max(spaced_until_, now) + spacing * count;
  return std::nullopt;
}

std::optional<std::string> broadcaster::obstacle_to(const msg::broadcast_request& asked,
                                                    instant now) {
  if (auto obstacle = obstacle_for(asked.asker, asked.node)) return obstacle;
  if (asked.raw->size() > broadcast_bytes_max) {
    return fmt::format("it is larger than {} bytes", broadcast_bytes_max);
  }
  if (open_.size() >= waiting_max || open_bytes_ + asked.raw->size() > waiting_bytes_max) {
    return "too many transactions are waiting for a verdict; try again";
  }
  return pace(1, asked.raw->size(), now);
}

void broadcaster::handle(const msg::broadcast_request& asked, turn& current) {
  if (auto obstacle = obstacle_to(asked, current.now())) {
    ++verdicts_[verdict::unknown];
    return current.offer(asked.asker, msg::broadcast_result{asked.request, not_sent(*obstacle)});
  }
  const request_id id = next_.take();
  broadcast& open = open_[id] = {.asked = asked,
                                 .key = {asked.node, sha256d(*asked.raw)},
                                 .began = current.now(),
                                 .deadline = current.now() + verdict_time};
  open_bytes_ += asked.raw->size();
  current.after(*this, look_interval_min, msg::retry_due{id});
  understand(id, open);
  if (!open.txid) return try_to_send(id, open, current);
  due_.insert(id);
}

void broadcaster::understand(request_id id, broadcast& open) {
  transaction_view transaction;
  try {
    transaction.parse(*open.asked.raw);
  } catch (const decode_error& problem) {
    open.objection = fmt::format("TX decode failed in Dovetail: {}", problem.what());
    return;
  }
  if (transaction.inputs().empty() && transaction.is_stripped()) {
    open.objection = "it has no inputs";
    return;
  }
  if (transaction.is_mweb_only()) {
    open.objection = "it lies wholly within MWEB, so only rpc under [[node]] can send it";
    return;
  }
  open.txid = transaction.txid();
  for (const input_view& input : transaction.inputs()) open.inputs.push_back(input.previous);
  open.fee = {transaction, nodes_.at(open.asked.node).family, settings_->broadcast};
  for (const auto& [other_id, other] : open_) {
    if (other_id == id || other.inputs.empty()) continue;
    if (open.fee.take_parent(*other.txid, *other.asked.raw)) open.parents.push_back(other_id);
  }
}

broadcaster::broadcast* broadcaster::find(request_id id) {
  const auto found = open_.find(id);
  return found == open_.end() ? nullptr : &found->second;
}

void broadcaster::handle(const msg::retry_due& due, turn& current) {
  const broadcast* open = find(due.request);
  if (open == nullptr) return;
  if (current.now() >= open->deadline) {
    return conclude(due.request,
                    open->sent_by == route::none ? not_sent("it could not be checked in time")
                                                 : open->evidence.at_deadline(),
                    current);
  }
  if (open->evidence.word || open->sent_by == route::none) due_.insert(due.request);
  const duration interval =
      std::clamp((current.now() - open->began) / 8, look_interval_min, look_interval_max);
  current.after(*this, std::min(interval, open->deadline - current.now()), due);
}

void broadcaster::look_again(request_id id, broadcast& open) {
  open.wants_examining = true;
  due_.insert(id);
}

void broadcaster::begin_looks() {
  std::vector<look> looks;
  std::vector<request_id> ids;
  for (const request_id id : std::exchange(due_, {})) {
    broadcast* open = find(id);
    if (open == nullptr || !open->txid) continue;
    ids.push_back(id);
    looks.push_back({id, open->asked.node, *open->txid});
    if (std::exchange(open->wants_examining, false)) looks.back().to_examine = open->inputs;
    if (open->sent_by == route::none) looks.back().to_value = open->fee.unvalued_coins();
  }
  if (looks.empty()) return;
  is_looking_ = true;
  const auto read = [looks = std::move(looks)](query::reader& source) {
    std::vector<look_result> results;
    // A snapshot each, so that many looks do not make the writer's log grow.
    for (const look& each : looks) {
      const query::reader::snapshot snapshot{source};
      results.push_back({each.broadcast,
                         query::admission_of(source, each.node, each.txid, each.to_examine),
                         query::values_of(source, each.to_value)});
    }
    return results;
  };
  const auto done = [this](const std::vector<look_result>& results, turn& then) {
    is_looking_ = false;
    for (const look_result& found : results) take_look(found, then);
  };
  const auto failed = [this, ids](const std::string& failure, turn& then) {
    is_looking_ = false;
    for (const request_id id : ids) {
      if (const broadcast* open = find(id))
        conclude(id, {verdict::unknown, failure, open->is_sent()}, then);
    }
  };
  store_.look(read, done, failed);
}

void broadcaster::handle(const msg::read_finished& finished, turn& current) {
  store_.finish(finished, current);
}

void broadcaster::take_look(const look_result& found, turn& current) {
  using place = query::admission::place;
  const request_id id = found.broadcast;
  broadcast* open = find(id);
  if (open == nullptr) return;
  if (found.stored.held == place::chain) {
    conclude(id, {verdict::accepted, "", open->is_sent()}, current);
  } else if (open->sent_by == route::none) {
    open->evidence.was_stored = found.stored.held == place::mempool;
    open->fee.take(found.values);
    try_to_send(id, *open, current);
  } else if (open->evidence.word) {
    consider(id, *open, found.stored, current);
  }
}

void broadcaster::consider(request_id id, broadcast& open, const query::admission& stored,
                           turn& current) {
  const node_id node = open.asked.node;
  if (const auto* known = precedents_.find(open.key)) open.evidence.earlier = *known;
  open.evidence.terms = nodes_.at(node).terms;
  open.evidence.fee_rate = open.fee.rate();
  const auto found = open.evidence.weigh(stored);
  if (found.outcome) {
    if (found.outcome->verdict == verdict::refused) remember(open, found.outcome->reason, stored);
    conclude(id, *found.outcome, current);
  } else if (found.to_list) {
    open.evidence.listing_asked = true;
    open.evidence.probe.reset();
    current.send(to::connection(node), msg::probe_transaction{id, *open.txid, true});
  } else if (found.parent_to_probe) {
    current.send(to::connection(node), msg::probe_transaction{id, *found.parent_to_probe});
  } else if (found.to_store && !std::exchange(open.is_offered_to_store, true)) {
    current.send(to::mempool_tracker, msg::transaction_held{node, {*open.txid, found.to_store}});
  }
}

void broadcaster::handle(const msg::broadcast_answered& answer, turn& current) {
  broadcast* open = find(answer.request);
  if (open == nullptr || open->evidence.word) return;
  open->evidence.word = answer.word;
  open->evidence.reason = answer.reason;
  if (answer.word == msg::node_word::in_chain) {
    open->deadline = std::min(open->deadline, current.now() + block_time);
  }
  if (open->inputs.empty()) {
    // The store cannot know it, so the node's word is all that there will be.
    conclude(answer.request, open->evidence.at_deadline(), current);
  } else if (answer.word == msg::node_word::silent) {
    current.send(to::connection(open->asked.node),
                 msg::probe_transaction{answer.request, *open->txid});
  } else {
    look_again(answer.request, *open);
  }
}

void broadcaster::handle(const msg::broadcast_announced& announced, turn& /*current*/) {
  for (auto& [id, open] : open_) {
    if (open.asked.node != announced.node || open.txid != announced.txid) continue;
    open.evidence.announced = true;
    due_.insert(id);
  }
}

void broadcaster::handle(const msg::transactions_requested& requested, turn& /*current*/) {
  const std::set<hash256> wanted{requested.txids.begin(), requested.txids.end()};
  for (auto& [id, open] : open_) {
    if (open.asked.node != requested.node || !open.is_sent()) continue;
    for (const outpoint& coin : open.inputs) {
      if (!wanted.contains(coin.hash)) continue;
      open.evidence.parents_lacking.insert(coin.hash);
      if (open.evidence.probe) look_again(id, open);
    }
  }
}

void broadcaster::handle(const msg::transaction_probed& probed, turn& /*current*/) {
  broadcast* open = find(probed.request);
  if (open == nullptr) return;
  if (open->sent_by == route::none) {
    if (probed.served) open->fee.take_parent(probed.txid, *probed.served);
    if (!probed.served && probed.txid == open->parent_asked) open->parent_denied = probed.prompt;
    due_.insert(probed.request);
    return;
  }
  if (probed.txid == open->txid) {
    open->evidence.probe = probed;
    if (probed.served) open->evidence.served = probed.served;
  } else if (open->evidence.listing_asked) {
    // Any earlier answer about a parent was for the fee, and came too soon to prove it missing.
    open->evidence.parent_probe = probed;
  }
  look_again(probed.request, *open);
}

void broadcaster::remember(const broadcast& refused, const std::string& reason,
                           const query::admission& stored) {
  // A node's RPC port judges anew each time, and so does the store.
  const bool lacked_parent = !refused.evidence.parents_lacking.empty();
  const bool by_p2p =
      refused.evidence.word == msg::node_word::rejected && refused.sent_by == route::p2p;
  if (!by_p2p && !lacked_parent) return;
  precedents_.assign(refused.key, {reason, stored.tip, !by_p2p});
}

void broadcaster::conclude(request_id id, broadcast_outcome outcome, turn& current) {
  const broadcast ended = std::move(open_.extract(id).mapped());
  open_bytes_ -= ended.asked.raw->size();
  if (outcome.verdict == verdict::accepted) {
    outcome.txid = ended.txid;
    if (!ended.txid) outcome = {verdict::unknown, "the node has it already, but gave no id for it"};
  } else if (ended.sent_by == route::withheld) {
    outcome = not_sent(ended.objection);
  }
  followed& node = nodes_.at(ended.asked.node);
  // Rule M3. A node that sends a fee filter has not given the `forcerelay` permission.
  if (outcome.verdict == verdict::accepted && ended.sent_by == route::p2p &&
      ended.evidence.was_stored && node.terms.fee_filter &&
      current.now() >= node.next_relay_warning) {
    node.next_relay_warning = current.now() + 1h;
    current.warn(
        "{}: it already held {}, and does not relay a transaction again for a peer. If payments "
        "do not spread, set rpc under [[node]], or give Dovetail the forcerelay permission as "
        "'dovetail doctor' shows",
        node.name, ended.txid->hex());
  }
  ++verdicts_[outcome.verdict];
  current.offer(ended.asked.asker, msg::broadcast_result{ended.asked.request, std::move(outcome)});
}

nlohmann::json broadcaster::state() const {
  nlohmann::json report{{"waiting", open_.size()}, {"nodes", nlohmann::json::array()}};
  for (const verdict kind : {verdict::accepted, verdict::refused, verdict::unknown}) {
    report[to_json(kind).get<std::string>()] = verdicts_.contains(kind) ? verdicts_.at(kind) : 0;
  }
  for (const auto& [id, node] : nodes_) {
    report["nodes"].push_back({{"name", node.name},
                               {"rpc", node.rpc != nullptr},
                               {"rpc_problem", node.rpc != nullptr ? node.rpc->problem() : ""}});
  }
  return report;
}

std::unique_ptr<actor_logic> make_broadcaster(const actor_setting& setting) {
  const auto post = setting.poster_for<broadcaster>();
  const surroundings& world = setting.world;
  return std::make_unique<broadcaster>(
      setting.plan.settings, world.make_rpc ? world.make_rpc(post) : nullptr, world, post);
}

}  // namespace dovetail

#include "actors/supervisor/supervisor.hpp"

#include "actors/shell/setting.hpp"

namespace dovetail {

supervisor::supervisor(actor_host& host, std::int32_t decoders, const std::set<actor_count>& single)
    : host_{&host} {
  for (const actor_row& row : actor_table) {
    if (single.contains(row.count)) children_[{row.kind}];
    if (row.count != actor_count::per_core) continue;
    for (std::int32_t number = 1; number <= decoders; ++number) children_[{row.kind, number}];
  }
}

void supervisor::receive(const message& body, turn& current) { dispatch(*this, body, current); }

void supervisor::handle(const msg::start& started, turn& current) {
  nodes_ = started.nodes;
  for (const auto& node : nodes_) children_[to::connection(node.id)];
  std::vector<actor_id> everyone;
  everyone.reserve(children_.size());
  for (const auto& [who, state] : children_) everyone.push_back(who);
  launch(everyone, current);
  issue_token(current);
}

void supervisor::launch(const std::vector<actor_id>& actors, turn& current) {
  const message start{msg::start{incarnation_++, nodes_, paused_}};
  for (const actor_id who : actors) {
    host_->spawn(who);
    children_[who].running = true;
    current.offer(who, start);
  }
  send_roster(current);
}

void supervisor::retire(actor_id who) {
  if (children_.erase(who) > 0) host_->retire(who);
}

void supervisor::tell_all(const message& news, turn& current, std::optional<actor_id> except) {
  for (const auto& [who, state] : children_) {
    if (state.running && who != except) current.offer(who, news);
  }
}

void supervisor::issue_token(turn& current) {
  ++token_epoch_.value;
  current.send_all(msg::token_epoch{token_epoch_}, to::heads_scanner, to::tails_scanner);
  current.send(to::heads_scanner, msg::chunk_token{token_epoch_});
}

void supervisor::send_roster(turn& current) {
  msg::roster roster{{{to::supervisor, actor_name(to::supervisor, nodes_)}}};
  for (const auto& [who, state] : children_) {
    roster.actors.push_back({who, actor_name(who, nodes_), state.restarts, state.last_error});
  }
  current.send(to::admin, std::move(roster));
}

void supervisor::handle(const msg::actor_failed& failed, turn& current) {
  const auto found = children_.find(failed.who);
  if (found == children_.end() || !std::exchange(found->second.running, false)) return;
  child& state = found->second;
  const std::string name = actor_name(failed.who, nodes_);
  state.last_error = failed.reason;
  state.failures.push_back(current.now());
  while (state.failures.front() + failure_window < current.now()) state.failures.pop_front();
  if (state.failures.size() > failures_max) {
    const auto cause = fmt::format("{} failed {} times within a minute: {}", name,
                                   state.failures.size(), failed.reason);
    handle(msg::stop{1, {cause}}, current);
    if (failed.who.kind == actor_kind::store_writer) host_->finish(*stopping_);
    return;
  }
  current.warn("{} failed and will be restarted: {}", name, failed.reason);
  if (failed.who.kind == actor_kind::node_connection) {
    tell_all(msg::node_disconnected{failed.who.index, "its connection failed: " + failed.reason},
             current);
  }
  current.after(*this, first_backoff * (1 << (state.failures.size() - 1)),
                msg::restart_due{failed.who});
  send_roster(current);
}

void supervisor::handle(const msg::restart_due& due, turn& current) {
  const auto found = children_.find(due.who);
  if (found == children_.end() || found->second.running) return;
  ++found->second.restarts;
  launch({due.who}, current);
  tell_all(msg::actor_restarted{due.who}, current, due.who);
  switch (due.who.kind) {
    case actor_kind::heads_scanner:
    case actor_kind::tails_scanner:
    case actor_kind::store_reader:
      issue_token(current);
      break;
    case actor_kind::scheduler:
      current.send_all(msg::rescan{}, to::heads_scanner, to::tails_scanner);
      break;
    case actor_kind::store_writer:
      if (stopping_) current.send(to::store_writer, msg::drain{stopping_->after_pruning});
      break;
    default:
      break;
  }
}

void supervisor::handle(const msg::node_added& added, turn& current) {
  const actor_id connection = to::connection(added.node.id);
  if (stopping_ || children_.contains(connection)) return;
  current.info("{}: added", added.node.name);
  nodes_.push_back(added.node);
  tell_all(added, current);
  launch({connection}, current);
}

void supervisor::handle(const msg::node_removed& removed, turn& current) {
  const auto node = std::ranges::find(nodes_, removed.node, &node_spec::id);
  if (node == nodes_.end()) return;
  current.info("{}: removed; its chain stays stored until 'dovetail admin node forget'",
               node->name);
  nodes_.erase(node);
  retire(to::connection(removed.node));
  tell_all(msg::node_disconnected{removed.node, "removed"}, current);
  tell_all(removed, current);
  send_roster(current);
}

void supervisor::handle(const msg::set_paused& pause, turn& current) {
  if (std::exchange(paused_, pause.paused) != pause.paused) {
    current.info("block downloads {}", paused_ ? "paused" : "resumed");
  }
  tell_all(pause, current);
}

void supervisor::handle(const msg::stop& stop, turn& current) {
  if (stopping_) {
    stopping_->exit_status = std::max(stopping_->exit_status, stop.exit_status);
    stopping_->problems.insert(stopping_->problems.end(), stop.problems.begin(),
                               stop.problems.end());
    if (!stop.after_pruning && std::exchange(stopping_->after_pruning, false))
      current.send(to::store_writer, msg::drain{});
    return;
  }
  stopping_ = stop;
  for (const auto& node : nodes_) retire(to::connection(node.id));
  retire(to::monitor);
  retire(to::webhook);
  current.send(to::scheduler, msg::set_paused{true});
  current.send(to::store_writer, msg::drain{stop.after_pruning});
}

void supervisor::handle(const msg::drained& /*drained*/, turn& /*current*/) {
  if (stopping_) host_->finish(*stopping_);
}

nlohmann::json supervisor::state() const {
  auto down = nlohmann::json::array();
  for (const auto& [who, state] : children_) {
    if (!state.running) down.push_back(actor_name(who, nodes_));
  }
  return {{"actors", children_.size()},
          {"awaiting_restart", down},
          {"token_epoch", token_epoch_.value},
          {"paused", paused_},
          {"stopping", stopping_.has_value()}};
}

std::unique_ptr<actor_logic> make_supervisor(const actor_setting& setting) {
  using enum actor_count;
  std::set single{one};
  if (setting.world.serve_http) single.insert({when_serving, when_watched});
  if (setting.world.serve_electrum) single.insert({for_wallets, when_watched});
  if (setting.world.open_feed) single.insert({when_feeding, when_watched});
  if (!setting.plan.settings.webhooks.empty()) single.insert({for_webhooks, when_watched});
  return std::make_unique<supervisor>(*setting.host, setting.plan.decoders, single);
}

}  // namespace dovetail

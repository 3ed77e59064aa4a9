#include "actors/node_connection/node_connection.hpp"

#include "actors/node_connection/hints.hpp"
#include "actors/shell/setting.hpp"
#include "config/settings.hpp"

namespace dovetail {

void node_connection::receive(const message& body, turn& current) {
  if (const auto* data = body.as<msg::socket_data>()) bytes_received_ += data->size;
  try {
    dispatch(*this, body, current);
  } catch (const decode_error& problem) {
    hang_up(problem.what(), current);
  }
  if (services_.take(body, current)) {
    backoff_.reset();
    hang_up("it now serves its whole history, so Dovetail reconnects to fetch that", current);
  }
  if (!peer_ || !peer_->greeted()) return;
  node_.proven = true;
  hanging_up_since_.reset();
  wrong_network_pause_.reset();
  second_.begin(*peer_);
  second_.pursue(current);
  pass_on_probes(current);
  terms_.trusts_bloom_bit |= second_.has_listed();
}

void node_connection::handle(const msg::start& started, turn& current) {
  const auto own = std::ranges::find(started.nodes, current.self().index, &node_spec::id);
  if (own == started.nodes.end()) throw std::logic_error{"started for an unknown node"};
  node_ = *own;
  next_session_ = session_id::first(started.incarnation);
  last_tick_ = current.now();
  handle(msg::redial{}, current);
  current.after(*this, 1s, msg::tick{});
}

void node_connection::handle(const msg::redial& /*redial*/, turn& current) {
  session_ = next_session_.take();
  dialled_ = current.now();
  ++dials_;
  socket_->dial(session_, node_.host, node_.port);
}

void node_connection::handle(const msg::tick& /*tick*/, turn& current) {
  current.after(*this, 1s, msg::tick{});
  report_traffic(current);
  second_.check_deadlines(current);
  if (peer_ && peer_->greeted() && peer_->is_pruned() && !node_.pruned)
    services_.tick(current.now());
  if (peer_ && peer_->silent(current.now())) {
    hang_up(fmt::format("it has not answered for {} s", silence_max.count()), current);
  } else if (peer_) {
    peer_->check_deadlines(current.now());
  } else if (session_ && current.now() - dialled_ >= second_link::dial_timeout) {
    handle(msg::socket_closed{session_, "no answer"}, current);
  }
}

void node_connection::report_traffic(turn& current) {
  const duration elapsed = current.now() - std::exchange(last_tick_, current.now());
  const duration silence = peer_ ? peer_->silence(current.now()) : duration{};
  const msg::traffic_report report{
      node_.id, std::exchange(bytes_received_, 0) * 1s / std::max<duration>(elapsed, 1s),
      silence < usual_silence ? 0 : silence / 1s};
  const bool idle = report.bytes_per_second == 0 && report.silent_seconds == 0;
  if (!std::exchange(reported_idle_, idle) || !idle) current.send(to::monitor, report);
}

void node_connection::handle(const msg::actor_restarted& restarted, turn& current) {
  const actor_kind kind = restarted.who.kind;
  if ((kind == actor_kind::broadcaster || kind == actor_kind::fees) && peer_)
    peer_->tell_terms(current);
  // These three hold the state of the session's questions; a new session is the way to rebuild it.
  if (kind != actor_kind::chain_tracker && kind != actor_kind::scheduler &&
      kind != actor_kind::block_buffer) {
    return;
  }
  if (!session_) {
    current.send(to::chain_tracker, msg::node_disconnected{node_.id, last_problem_});
    return;
  }
  backoff_.reset();
  hang_up("reconnecting after the restart of " + actor_name(restarted.who, {}), current);
}

void node_connection::handle(const msg::socket_opened& opened, turn& current) {
  if (second_.owns(opened.session)) second_.opened(current);
  if (opened.session != session_) return;
  terms_.first = session_;
  peer_.emplace(node_, session_, terms_, *socket_, current.now());
  terms_.hung_up_at = -1;
}

void node_connection::handle(const msg::socket_closed& closed, turn& current) {
  if (second_.owns(closed.session)) second_.closed_by_node(closed.reason, current);
  if (closed.session != session_) return;
  if (!peer_) {
    // A node that cannot be dialled was stopping, so its last hang-up was not over a request.
    terms_ = {};
    second_.forgive_listing();
    hanging_up_since_.reset();
    hang_up(dial_failure_hint(node_, closed.reason), current);
  } else if (!peer_->greeted()) {
    closed_before_handshake(current);
  } else {
    closed_after_handshake(closed.reason, current);
  }
}

void node_connection::closed_before_handshake(turn& current) {
  hanging_up_since_ = hanging_up_since_.value_or(current.now());
  if (current.now() - *hanging_up_since_ >= early_hang_ups_allowed_for) node_.proven = false;
  if (node_.proven) return hang_up(early_hang_up_hint(node_), current);
  const duration pause = wrong_network_pause_.begin(current.now());
  hang_up(fmt::format("{}. The next try is in {} minutes", early_hang_up_hint(node_), pause / 1min),
          current, pause);
}

void node_connection::closed_after_handshake(const std::string& reason, turn& current) {
  const risky_request request = peer_->suspect();
  if (request.what == risky_request::kind::listing) terms_.trusts_bloom_bit = false;
  if (request.what == risky_request::kind::blocks) terms_.hung_up_at = request.height;
  hang_up(hang_up_hint(*peer_, reason), current);
}

void node_connection::handle(const msg::drop_connection& drop, turn& current) {
  if (second_.owns(drop.session)) second_.hang_up(drop.reason, current);
  if (drop.session == session_) hang_up(drop.reason, current);
}

void node_connection::handle(const msg::request_blocks& request, turn& current) {
  if (!peer_ || request.session != session_) return;
  request.risky ? second_.request(request) : peer_->handle(request, current);
}

void node_connection::handle(const msg::probe_node& probe, turn& current) {
  if (!peer_ || probe.session != session_) return;
  peer_->handle(probe, current);
  if (peer_session* second = second_.peer(); second != nullptr && second->greeted()) {
    second->handle(probe, current);
  }
}

void node_connection::handle(const msg::broadcast_transaction& broadcast, turn& current) {
  if (peer_ && peer_->greeted()) {
    peer_->relays().watch(broadcast.txid);
    second_.broadcast(broadcast, current);
  } else {
    current.send(to::broadcaster,
                 msg::broadcast_answered{broadcast.request, msg::node_word::unsent,
                                         fmt::format("node {} is not connected", node_.name)});
  }
}

void node_connection::handle(const msg::probe_transaction& probe, turn& current) {
  if (!peer_ || !peer_->greeted()) return;
  (probe.list && second_.has_listed() ? *second_.peer() : *peer_).probe(probe, current.now());
}

// A node serves a recent transaction only where it has announced it, so what the first connection
// cannot get is asked for again on the second, if that is where the mempool is listed.
void node_connection::pass_on_probes(turn& current) {
  for (auto& probed : peer_->take_probes()) {
    if (probed.served || !second_.has_listed() || peer_->relays().is_announced(probed.txid)) {
      report(std::move(probed), current);
    } else {
      second_.peer()->probe({probed.request, probed.txid}, current.now());
    }
  }
  if (second_.peer() == nullptr) return;
  for (auto& probed : second_.peer()->take_probes()) report(std::move(probed), current);
}

// Rule M4: the node is taken to announce at once only if it was last seen to.
void node_connection::report(msg::transaction_probed probed, turn& current) {
  using pace = relay_watch::pace;
  peer_->relays().note_answer(probed.txid);
  const pace seen = peer_->relays().latest_pace();
  const peer_session& lister = second_.has_listed() ? *second_.peer() : *peer_;
  const bool is_prompt =
      seen == pace::at_once || (seen == pace::unknown && lister.listed_at_once());
  // A transaction is not announced over the connection that it came by.
  if (probed.prompt == msg::promptness::unknown && is_prompt && !peer_->has_broadcast())
    probed.prompt = msg::promptness::presumed;
  current.send(to::broadcaster, std::move(probed));
}

void node_connection::hang_up(const std::string& reason, turn& current,
                              std::optional<duration> pause) {
  if (peer_) peer_->flush(current);
  second_.end(current);
  services_.end();
  const bool was_healthy = peer_ && peer_->greeted() && current.now() - dialled_ >= healthy_after;
  if (was_healthy) backoff_.reset();
  if (std::exchange(last_problem_, reason) != reason || was_healthy) {
    current.warn("{} at {}: {}", node_.name, to_string(config::endpoint{node_.host, node_.port}),
                 reason);
  }
  const bool silent = peer_ && peer_->silent(current.now());
  socket_->close();
  peer_.reset();
  session_ = {};
  current.send_all(msg::node_disconnected{node_.id, reason, silent}, to::chain_tracker,
                   to::block_buffer);
  current.after(*this, pause ? *pause : backoff_.begin(current.now()), msg::redial{});
}

nlohmann::json node_connection::state() const {
  nlohmann::json result{{"name", node_.name},
                        {"address", to_string(config::endpoint{node_.host, node_.port})},
                        {"network", node_.network.name},
                        {"connected", peer_ && peer_->greeted()},
                        {"dials", dials_},
                        {"last_problem", last_problem_}};
  if (peer_) peer_->describe(result);
  second_.describe(result);
  return result;
}

std::unique_ptr<actor_logic> make_node_connection(const actor_setting& setting) {
  return std::make_unique<node_connection>(
      [&] { return setting.world.make_socket(setting.poster_for<node_connection>()); });
}

}  // namespace dovetail

#include "actors/node_connection/node_connection.hpp"

#include "actors/shell/setting.hpp"
#include "config/settings.hpp"

namespace dovetail {

void node_connection::receive(const message& body, turn& current) {
  try {
    dispatch(*this, body, current);
  } catch (const decode_error& problem) {
    hang_up(problem.what(), current);
  }
}

void node_connection::handle(const msg::start& started, turn& current) {
  const auto own = std::ranges::find(started.nodes, current.self().index, &node_spec::id);
  if (own == started.nodes.end()) throw std::logic_error{"started for an unknown node"};
  node_ = *own;
  next_session_ = session_id::first(started.incarnation);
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
  if (peer_ && peer_->silent(current.now())) {
    hang_up(fmt::format("it has not answered for {} s", silence_max.count()), current);
  } else if (peer_) {
    peer_->check_deadlines(current.now());
  } else if (session_ && current.now() - dialled_ >= dial_timeout) {
    handle(msg::socket_closed{session_, "no answer"}, current);
  }
}

// These three hold the state of the session's questions; a new session is the way to rebuild it.
void node_connection::handle(const msg::actor_restarted& restarted, turn& current) {
  const actor_kind kind = restarted.who.kind;
  if (kind != actor_kind::chain_tracker && kind != actor_kind::scheduler &&
      kind != actor_kind::block_buffer) {
    return;
  }
  if (!session_) {
    current.send(to::chain_tracker, msg::node_disconnected{node_.id, last_problem_});
    return;
  }
  backoff_ = backoff_min;
  hang_up("reconnecting after the restart of " + actor_name(restarted.who, {}), current);
}

void node_connection::handle(const msg::socket_opened& opened, turn& current) {
  if (opened.session == session_) peer_.emplace(node_, session_, *socket_, current.now());
}

void node_connection::handle(const msg::socket_closed& closed, turn& current) {
  if (closed.session != session_) return;
  const network& params = node_.network;
  if (!peer_) {
    hang_up(fmt::format("cannot connect ({}): check that the node is running and that the address "
                        "has its P2P port (usually {} on {})",
                        closed.reason, params.default_port, params.name),
            current);
  } else if (!peer_->greeted()) {
    hang_up(fmt::format("it hung up before the handshake: check that its network is {} and that "
                        "the port is its P2P port (usually {}), not its RPC port",
                        params.name, params.default_port),
            current);
  } else {
    hang_up(fmt::format("the connection ended{} ({})",
                        peer_->in_message() ? " with a truncated message" : "", closed.reason),
            current);
  }
}

void node_connection::handle(const msg::drop_connection& drop, turn& current) {
  if (drop.session == session_) hang_up(drop.reason, current);
}

void node_connection::handle(const msg::broadcast_transaction& broadcast, turn& current) {
  if (peer_ && peer_->greeted()) {
    peer_->broadcast(*broadcast.raw);
  } else {
    current.warn("{}: not connected, so a transaction was not sent to it", node_.name);
  }
}

void node_connection::hang_up(const std::string& reason, turn& current) {
  if (peer_) peer_->flush(current);
  const bool was_healthy = peer_ && peer_->greeted() && current.now() - dialled_ >= healthy_after;
  if (was_healthy) backoff_ = backoff_min;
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
  current.after(*this, std::exchange(backoff_, std::min(backoff_ * 2, backoff_max)), msg::redial{});
}

nlohmann::json node_connection::state() const {
  nlohmann::json result{{"name", node_.name},
                        {"address", to_string(config::endpoint{node_.host, node_.port})},
                        {"network", node_.network.name},
                        {"connected", peer_ && peer_->greeted()},
                        {"dials", dials_},
                        {"last_problem", last_problem_}};
  if (peer_) peer_->describe(result);
  return result;
}

std::unique_ptr<actor_logic> make_node_connection(const actor_setting& setting) {
  return std::make_unique<node_connection>(
      setting.world.make_socket(setting.poster_for<node_connection>()));
}

}  // namespace dovetail

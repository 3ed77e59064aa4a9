#include "actors/http/subscription_hub.hpp"

#include "actors/http/limits.hpp"

namespace dovetail::http {
namespace {

constexpr auto keep_up_interval = 5s;

graphql::error too_much_memory() {
  return {graphql::code::limit_exceeded, "the running subscriptions' queries take too much memory"};
}

}  // namespace

void subscription_hub::open(client_id client, const request& upgrade, turn& current) {
  const std::size_t sockets_max =
      clients_->load().connections_max * limits::sockets / limits::connections;
  if (sessions_.size() >= sockets_max) {
    return clients_->respond(
        client, refusal(503, graphql::code::server_busy,
                        fmt::format("the server has its limit of {} WebSockets", sockets_max)));
  }
  sessions_.emplace(
      client, session{{*clients_, client, upgrade.offered_protocols}, upgrade.peer, current.now()});
  later_->after(
      keep_up_interval, [this, client](turn& then) { keep_up(client, then); }, current);
}

void subscription_hub::keep_up(client_id client, turn& current) {
  const auto found = sessions_.find(client);
  if (found == sessions_.end()) return;
  found->second.socket.keep_up(current.now() - found->second.opened >= limits::greeting_time);
  later_->after(
      keep_up_interval, [this, client](turn& then) { keep_up(client, then); }, current);
}

void subscription_hub::receive(client_id client, std::string_view text, turn& current) {
  session& from = sessions_.at(client);
  auto command = from.socket.receive(text);
  if (auto* asked = std::get_if<graphql_socket::begin_operation>(&command)) {
    begin(client, std::move(*asked), text.size(), current);
  } else if (const auto* stop = std::get_if<graphql_socket::end_operation>(&command)) {
    if (end(from, stop->id, current)) from.socket.confirm_end(stop->id);
  }
  clients_->allow_next(client);
}

void subscription_hub::begin(client_id client, graphql_socket::begin_operation asked,
                             std::size_t size, turn& current) {
  session& owner = sessions_.at(client);
  if (owner.entries.contains(asked.id)) return owner.socket.refuse_repeated(asked.id);
  // Operations that have ended may still be in the pool's queue.
  if (owner.entries.size() >= limits::subscriptions_per_socket ||
      operations_ >= limits::subscriptions ||
      running_ >= limits::subscriptions + limits::connections) {
    return owner.socket.send_error(
        asked.id, {graphql::code::limit_exceeded,
                   fmt::format("too many subscriptions: a socket may have {}, and the server {}",
                               limits::subscriptions_per_socket, limits::subscriptions)});
  }
  entry& begun =
      owner.entries.emplace(asked.id, entry{{std::move(asked.request), size}, next_serial_.take()})
          .first->second;
  ++operations_;
  if (recount(owner, begun)) return run_if_due(client, asked.id, begun, current);
  owner.socket.send_error(asked.id, too_much_memory());
  end(owner, asked.id, current);
}

bool subscription_hub::recount(session& owner, entry& counted) {
  const std::size_t before = std::exchange(counted.counted_bytes, counted.operation.size_bytes());
  owner.held_bytes = owner.held_bytes - before + counted.counted_bytes;
  held_bytes_ = held_bytes_ - before + counted.counted_bytes;
  return owner.held_bytes <= limits::subscription_bytes_per_socket &&
         held_bytes_ <= limits::subscription_bytes;
}

bool subscription_hub::end(session& owner, const std::string& id, turn& current) {
  const auto ended = owner.entries.extract(id);
  if (!ended) return false;
  owner.held_bytes -= ended.mapped().counted_bytes;
  held_bytes_ -= ended.mapped().counted_bytes;
  if (--operations_ == 0 && std::exchange(watching_, false)) {
    current.send(to::publisher, msg::watch_store{to::http, false});
  }
  return true;
}

void subscription_hub::closed(client_id client, turn& current) {
  const auto gone = sessions_.extract(client);
  if (!gone) return;
  session& owner = gone.mapped();
  while (!owner.entries.empty()) end(owner, owner.entries.begin()->first, current);
}

void subscription_hub::drained(client_id client, turn& current) {
  const auto found = sessions_.find(client);
  if (found == sessions_.end()) return;
  found->second.socket.drained();
  for (auto& [id, each] : found->second.entries) run_if_due(client, id, each, current);
}

void subscription_hub::store_changed(const std::shared_ptr<const commit_effect>& effect,
                                     turn& current) {
  if (running_ > 0) commits_.add(effect);
  for (auto& [client, owner] : sessions_) {
    for (auto& [id, each] : owner.entries) {
      if (each.operation.is_running()) continue;
      each.operation.notice(*effect);
      run_if_due(client, id, each, current);
    }
  }
}

void subscription_hub::publisher_restarted(turn& current) const {
  if (watching_) current.send(to::publisher, msg::watch_store{to::http});
}

subscription_hub::entry* subscription_hub::find(const handle& named) {
  const auto owner = sessions_.find(named.client);
  if (owner == sessions_.end()) return nullptr;
  const auto found = owner->second.entries.find(named.id);
  const bool is_same = found != owner->second.entries.end() && found->second.serial == named.serial;
  return is_same ? &found->second : nullptr;
}

void subscription_hub::run_if_due(client_id client, const std::string& id, entry& one,
                                  turn& current) {
  live_operation& operation = one.operation;
  if (!operation.is_due() || one.has_timer) return;
  if (operation.is_subscription() && sessions_.at(client).socket.is_behind()) return;
  const handle named{client, id, one.serial};
  if (current.now() < operation.rests_until()) {
    one.has_timer = true;
    auto wake = [this, named](turn& then) {
      entry* rested = find(named);
      if (rested == nullptr) return;
      rested->has_timer = false;
      run_if_due(named.client, named.id, *rested, then);
    };
    return later_->after(operation.rests_until() - current.now(), std::move(wake), current);
  }
  ++running_;
  ++runs_;
  auto done = [this, named, position = commits_.position()](const query_end& end, turn& then) {
    deliver(named, end, position, then);
    if (--running_ == 0) commits_.clear();
  };
  desk_->submit({read_lane::subscriptions, operation.begin_run(current.now()), std::move(done)},
                current.now());
}

void subscription_hub::deliver(const handle& named, const query_end& finished,
                               std::uint64_t position, turn& current) {
  entry* one = find(named);
  if (one == nullptr) return;
  session& owner = sessions_.at(named.client);
  auto outcome = one->operation.end_run(finished, current.now());
  if (!outcome.is_over && !recount(owner, *one)) {
    one->operation.forget_keys();
    if (!recount(owner, *one)) outcome = {.failure = too_much_memory(), .is_over = true};
  }
  if (!outcome.result.empty()) owner.socket.send_result(named.id, outcome.result);
  if (outcome.failure) {
    owner.socket.send_error(named.id, *outcome.failure);
  } else if (outcome.is_over) {
    owner.socket.send_complete(named.id);
  }
  if (outcome.is_over) {
    end(owner, named.id, current);
    return;
  }
  if (!std::exchange(watching_, true)) current.send(to::publisher, msg::watch_store{to::http});
  commits_.since(position, [&](const commit_effect& effect) { one->operation.notice(effect); });
  run_if_due(named.client, named.id, *one, current);
}

nlohmann::json subscription_hub::state() const {
  auto sockets = nlohmann::json::array();
  for (const auto& [client, each] : sessions_) {
    const auto count = [&entries = each.entries](bool (live_operation::*holds)() const) {
      return std::ranges::count_if(
          entries, [&](const auto& one) { return (one.second.operation.*holds)(); });
    };
    sockets.push_back({{"peer", each.peer},
                       {"subscriptions", each.entries.size()},
                       {"running", count(&live_operation::is_running)},
                       {"due", count(&live_operation::is_due)},
                       {"bytes", each.held_bytes},
                       {"client_is_behind", each.socket.is_behind()}});
  }
  return {{"sockets", sockets}, {"subscription_runs", runs_}, {"subscription_bytes", held_bytes_}};
}

}  // namespace dovetail::http

#include "actors/http/subscription_hub.hpp"

namespace dovetail::http {
namespace {

constexpr auto keep_up_interval = 5s;

/// Each operation takes its own turns. The high bit keeps its number apart from a connection's.
serve::read_owner reader_of(serve::address_id address, request_id serial) {
  return {address, serial.value | std::uint64_t{1} << 62};
}

graphql::error too_much_memory() {
  return {graphql::code::limit_exceeded, "the running subscriptions' queries take too much memory"};
}

}  // namespace

subscription_hub::subscription_hub(net::server_port& clients, serve::desk& desk, graphql_runs& runs,
                                   serve::allowances& allowances, timers& later)
    : clients_{&clients},
      desk_{&desk},
      runs_{&runs},
      allowances_{&allowances},
      later_{&later},
      sockets_{clients.load().connections_max * limits::sockets / limits::connections} {}

void subscription_hub::open(const call& upgrade, turn& current) {
  const client_id client = upgrade.client;
  const request& asked = *upgrade.asked;
  if (!sockets_.has_room(upgrade.address)) {
    const auto why =
        no_share(graphql::code::server_busy, "WebSockets", sockets_.total(), asked.peer, *clients_);
    return upgrade.respond({503, why.response()}, current.now());
  }
  sockets_.count(upgrade.address, +1);
  sessions_.emplace(client, session{{*clients_, client, asked.offered_protocols},
                                    asked.peer,
                                    upgrade.address,
                                    current.now()});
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
  if (owner.operations.contains(asked.id)) return owner.socket.refuse_repeated(asked.id);
  const auto refuse = [&](const std::string& why) {
    owner.socket.send_error(asked.id, {graphql::code::limit_exceeded, why});
  };
  if (allowances_->spend(owner.address,
                         1 + serve::allowances::points_per_byte * static_cast<double>(size),
                         current.now()) < 0)
    return refuse("this address is asking too much: slow down");
  if (owner.operations.size() >= limits::subscriptions_per_socket)
    return refuse(fmt::format("too many subscriptions: a socket may have {}",
                              limits::subscriptions_per_socket));
  // An operation that has ended may still be waiting for a block or for verdicts.
  if (!operations_.has_room(owner.address) ||
      running_ >= limits::subscriptions + limits::connections)
    return refuse(no_share("", "subscriptions", operations_.total(), owner.peer, *clients_).what());
  held_operation& begun =
      owner.operations
          .emplace(asked.id, held_operation{{std::move(asked.request), size}, next_serial_.take()})
          .first->second;
  operations_.count(owner.address, +1);
  if (recount(owner, begun)) return run_if_due(client, asked.id, begun, current);
  owner.socket.send_error(asked.id, too_much_memory());
  end(owner, asked.id, current);
}

bool subscription_hub::recount(session& owner, held_operation& counted) {
  const std::size_t size = counted.operation.size_bytes();
  const auto growth =
      static_cast<std::ptrdiff_t>(size - std::exchange(counted.counted_bytes, size));
  const bool has_room = growth <= 0 || memory_.has_room(owner.address, growth);
  owner.held_bytes += growth;
  memory_.count(owner.address, growth);
  return has_room && owner.held_bytes <= limits::subscription_bytes_per_socket &&
         memory_.used() <= memory_.total();
}

bool subscription_hub::end(session& owner, const std::string& id, turn& current) {
  const auto ended = owner.operations.extract(id);
  if (!ended) return false;
  owner.held_bytes -= ended.mapped().counted_bytes;
  memory_.count(owner.address, -static_cast<std::ptrdiff_t>(ended.mapped().counted_bytes));
  operations_.count(owner.address, -1);
  wants_news_ &= operations_.used() > 0;
  if (ended.mapped().operation.is_running())
    desk_->withdraw(reader_of(owner.address, ended.mapped().serial), current);
  return true;
}

void subscription_hub::closed(client_id client, turn& current) {
  const auto gone = sessions_.extract(client);
  if (!gone) return;
  session& owner = gone.mapped();
  sockets_.count(owner.address, -1);
  while (!owner.operations.empty()) end(owner, owner.operations.begin()->first, current);
}

void subscription_hub::drained(client_id client, turn& current) {
  const auto found = sessions_.find(client);
  if (found == sessions_.end()) return;
  found->second.socket.drained();
  for (auto& [id, each] : found->second.operations) run_if_due(client, id, each, current);
}

void subscription_hub::store_changed(const std::shared_ptr<const commit_effect>& effect,
                                     turn& current) {
  if (running_ > 0) commits_.add(effect);
  for (auto& [client, owner] : sessions_) {
    for (auto& [id, each] : owner.operations) {
      if (each.operation.is_running()) continue;
      each.operation.notice(*effect);
      run_if_due(client, id, each, current);
    }
  }
}

subscription_hub::held_operation* subscription_hub::find(const handle& named) {
  const auto owner = sessions_.find(named.client);
  if (owner == sessions_.end()) return nullptr;
  const auto found = owner->second.operations.find(named.id);
  const bool is_same =
      found != owner->second.operations.end() && found->second.serial == named.serial;
  return is_same ? &found->second : nullptr;
}

void subscription_hub::run_if_due(client_id client, const std::string& id, held_operation& one,
                                  turn& current) {
  live_operation& operation = one.operation;
  if (!operation.is_due() || one.has_timer) return;
  if (operation.is_subscription() && sessions_.at(client).socket.is_behind()) return;
  const handle named{client, id, one.serial};
  if (current.now() < operation.rests_until()) {
    one.has_timer = true;
    auto wake = [this, named](turn& then) {
      held_operation* rested = find(named);
      if (rested == nullptr) return;
      rested->has_timer = false;
      run_if_due(named.client, named.id, *rested, then);
    };
    return later_->after(operation.rests_until() - current.now(), std::move(wake), current);
  }
  ++running_;
  ++runs_begun_;
  auto done = [this, named, position = commits_.position()](live_operation::evaluation& back,
                                                            const query_end& end, turn& then) {
    deliver(named, back, end, position, then);
    if (--running_ == 0) commits_.clear();
  };
  runs_->submit(reader_of(sessions_.at(client).address, one.serial),
                serve::read_lane::subscriptions, operation.begin_run(current.now()),
                std::move(done), current.now());
}

void subscription_hub::deliver(const handle& named, live_operation::evaluation& back,
                               const query_end& finished, std::uint64_t position, turn& current) {
  held_operation* one = find(named);
  if (one == nullptr) return;
  session& owner = sessions_.at(named.client);
  auto outcome = one->operation.end_run(std::move(back), finished, current.now());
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
  wants_news_ = true;
  commits_.since(position, [&](const commit_effect& effect) { one->operation.notice(effect); });
  run_if_due(named.client, named.id, *one, current);
}

nlohmann::json subscription_hub::state() const {
  auto sockets = nlohmann::json::array();
  for (const auto& [client, each] : sessions_) {
    const auto count = [&operations = each.operations](bool (live_operation::*holds)() const) {
      return std::ranges::count_if(
          operations, [&](const auto& one) { return (one.second.operation.*holds)(); });
    };
    sockets.push_back({{"peer", each.peer},
                       {"subscriptions", each.operations.size()},
                       {"running", count(&live_operation::is_running)},
                       {"due", count(&live_operation::is_due)},
                       {"bytes", each.held_bytes},
                       {"client_is_behind", each.socket.is_behind()}});
  }
  return {{"sockets", sockets},
          {"subscription_runs", runs_begun_},
          {"subscription_bytes", memory_.used()}};
}

}  // namespace dovetail::http

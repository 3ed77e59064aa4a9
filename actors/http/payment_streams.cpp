#include "actors/http/payment_streams.hpp"

#include "actors/http/limits.hpp"

namespace dovetail::http {
namespace {

response refusal_for(const payments::unavailable& problem) {
  using enum payments::unavailable::cause;
  if (problem.why() == below_floor) return refusal(410, "below-floor", problem.what());
  if (problem.why() == stale_end) return refusal(409, "stale-cursor", problem.what());
  return refusal(503, graphql::code::incomplete_chain, problem.what());
}

}  // namespace

// A step ends by itself when its time is up or the gate evicts it. It is never interrupted and run
// again, because the feed has moved on.
void payment_streams::step::operator()(const serve::read_attempt& read) {
  try {
    if (!feed)
      feed = std::make_unique<payments::feed>(payments::parse_body(std::exchange(asked, {})->body),
                                              *setting);
    feed->advise(advice);
    if (std::exchange(repeats_tip, false)) feed->repeat_tip();
    const auto batch = feed->next(read.source, read.limit.within(limits::payment_step_time));
    then = batch.then;
    for (const auto& event : batch.events) lines.append(event.dump()).push_back('\n');
  } catch (const query::bad_question& problem) {
    refused = refusal(400, "bad-request", problem.what());
  } catch (const query::not_found& problem) {
    refused = refusal(404, "not-found", problem.what());
  } catch (const payments::unavailable& problem) {
    refused = refusal_for(problem);
  }
}

payment_streams::payment_streams(net::server_port& clients, serve::desk& desk, timers& later,
                                 const config::settings& settings)
    : clients_{&clients},
      desk_{&desk},
      later_{&later},
      setting_{std::make_shared<const payments::feed_setting>(
          payments::feed_setting{settings.networks, settings.scan})},
      nodes_{settings.http.nodes, "payments"},
      places_{std::max<std::size_t>(
          clients.load().connections_max * limits::payment_streams / limits::connections, 1)},
      memory_{limits::payment_bytes} {}

void payment_streams::open(call asked, turn& current) {
  if (asked.asked->method != "POST") {
    return asked.respond(
        wrong_method("bad-request", R"(POST a JSON body such as {"addresses": ["..."], "from": 0})",
                     "POST"),
        current.now());
  }
  if (!places_.has_room(asked.address)) {
    const auto why = no_share(graphql::code::server_busy, "payment streams", places_.total(),
                              asked.asked->peer, *clients_);
    return asked.respond({503, why.response()}, current.now());
  }
  places_.count(asked.address, +1);
  const client_id client = asked.client;
  step first{std::move(asked.asked), setting_};
  stream& one = streams_.emplace(client, stream{std::move(asked), std::move(first)}).first->second;
  one.last_sent = current.now();
  run(one, current);
  break_silence(client, current);
}

void payment_streams::closed(client_id client) {
  const auto gone = streams_.extract(client);
  if (!gone) return;
  places_.count(gone.mapped().from.address, -1);
  memory_.count(gone.mapped().from.address, -static_cast<std::ptrdiff_t>(gone.mapped().size_bytes));
}

void payment_streams::drained(client_id client, turn& current) {
  const auto found = streams_.find(client);
  if (found != streams_.end() && found->second.now == phase::sending) go_on(found->second, current);
}

void payment_streams::store_changed(turn& current) {
  for (auto& [client, each] : streams_) wake(each, current);
}

void payment_streams::follow(const sync_status& status, turn& current) {
  if (nodes_.follow(status, current)) store_changed(current);
}

void payment_streams::wake(stream& one, turn& current) {
  one.is_due = true;
  if (one.now == phase::waiting) go_on(one, current);
}

void payment_streams::break_silence(client_id client, turn& current) {
  const auto found = streams_.find(client);
  if (found == streams_.end()) return;
  stream& one = found->second;
  const duration left = one.last_sent + payments::quiet_time_max - current.now();
  if (left <= duration::zero()) wake(one, current);
  later_->after(
      left > duration::zero() ? left : duration{1s},
      [this, client](turn& then) { break_silence(client, then); }, current);
}

void payment_streams::go_on(stream& one, turn& current) {
  const bool has_backlog = one.next.then == payments::feed::state::working;
  if (has_backlog || (one.is_due && current.now() >= one.rests_until)) return run(one, current);
  one.now = one.is_due ? phase::resting : phase::waiting;
  if (!one.is_due) return;
  const auto rested = [this, client = one.from.client](turn& then) {
    if (const auto found = streams_.find(client); found != streams_.end()) run(found->second, then);
  };
  later_->after(one.rests_until - current.now(), rested, current);
}

void payment_streams::run(stream& one, turn& current) {
  const bool has_backlog = one.next.then == payments::feed::state::working;
  one.now = phase::running;
  // A backlog takes several steps, and the earlier ones have not seen what a commit between them
  // changed. So the stream stays due until a step begins with no backlog.
  if (!has_backlog) one.is_due = false;
  one.rests_until = current.now() + limits::payment_step_interval;
  one.next.advice = nodes_.advice();
  one.next.repeats_tip = current.now() >= one.last_sent + payments::quiet_time_max;
  const auto done = [this, client = one.from.client](step& back, const serve::read_end& end,
                                                     turn& then) {
    const auto found = streams_.find(client);
    if (found == streams_.end()) return;
    found->second.next = std::move(back);
    deliver(found->second, end, then);
  };
  const auto lane = has_backlog ? serve::read_lane::requests : serve::read_lane::subscriptions;
  desk_->submit({one.from.owner(), lane, limits::query_time}, std::move(one.next), done);
}

void payment_streams::deliver(stream& one, const serve::read_end& end, turn& current) {
  step& result = one.next;
  if (end.failure) return fail(one, {500, error_for(*end.failure).response()}, current.now());
  if (result.refused) return fail(one, std::move(*result.refused), current.now());
  const auto growth = static_cast<std::ptrdiff_t>(result.feed->size_bytes() - one.size_bytes);
  if (growth > 0 && !memory_.has_room(one.from.address, growth)) {
    const auto why = no_share(graphql::code::server_busy, "bytes for payment streams",
                              memory_.total(), "a payment stream", *clients_);
    return fail(one, {503, why.response()}, current.now());
  }
  one.size_bytes += growth;
  memory_.count(one.from.address, growth);
  if (result.feed->is_accepted() && !std::exchange(one.has_responded, true)) {
    // The header asks a reverse proxy to pass each line on at once.
    one.from.respond({.content_type = "application/x-ndjson",
                      .headers = {{"X-Accel-Buffering", "no"}},
                      .streamed = true},
                     current.now());
  }
  const client_id client = one.from.client;
  const bool has_lines = !result.lines.empty();
  if (has_lines) clients_->send(client, std::exchange(result.lines, {}));
  if (result.then == payments::feed::state::finished) {
    clients_->close(client, {});
    return closed(client);
  }
  if (!has_lines) return go_on(one, current);
  one.last_sent = current.now();
  one.now = phase::sending;
  clients_->report_drained(client);
}

void payment_streams::fail(stream& one, response why, instant now) {
  const client_id client = one.from.client;
  if (one.has_responded) {
    clients_->send(client, why.body + '\n');
    clients_->close(client, {});
  } else {
    one.from.respond(std::move(why), now);
  }
  closed(client);
}

}  // namespace dovetail::http

#include "actors/http/graphql_runs.hpp"

#include "actors/http/limits.hpp"
#include "actors/http/responses.hpp"
#include "storage/core/error.hpp"

namespace dovetail::http {

struct graphql_runs::run {
  /// A node, and the hash of a transaction's bytes.
  using broadcast_key = std::pair<node_id, hash256>;

  void operator()(const serve::read_attempt& read) {
    failure.reset();
    unsent.clear();
    try {
      work->run({read,
                 {.allow_partial = allow_partial,
                  .send_transaction = std::bind_front(&run::outcome_of, this),
                  .limit = read.limit},
                 may_wait});
      unsent.clear();
    } catch (const graphql::verdicts_pending&) {
      return;
    } catch (const graphql::error& problem) {
      if (problem.is(graphql::code::time_limit_exceeded))
        throw storage::error{storage::fault::interrupted, problem.what()};
      failure = problem;
    }
  }

  std::optional<broadcast_outcome> outcome_of(node_id node, shared_bytes raw) {
    const broadcast_key key{node, sha256d(*raw)};
    if (const auto known = outcomes.find(key); known != outcomes.end()) return known->second;
    if (std::ranges::count(unsent, key, &decltype(unsent)::value_type::first) == 0)
      unsent.emplace_back(key, std::move(raw));
    if (unsent.size() <= broadcasts_per_mutation) return std::nullopt;
    unsent.clear();
    throw graphql::error{
        graphql::code::limit_exceeded,
        fmt::format("a mutation may send {} transactions", broadcasts_per_mutation)};
  }

  serve::read_owner owner;
  serve::read_lane lane;
  std::unique_ptr<graphql_work> work;
  bool allow_partial = false;
  instant arrived{};
  /// Waiting for verdicts does not count as the query's time.
  duration spent_awaiting{};
  bool may_wait = false;

  std::optional<graphql::error> failure;
  std::map<broadcast_key, broadcast_outcome> outcomes;
  /// The transactions that have no outcome yet, in the order of the mutation's fields.
  std::vector<std::pair<broadcast_key, shared_bytes>> unsent;
};

void graphql_runs::begin(serve::read_owner owner, serve::read_lane lane,
                         std::unique_ptr<graphql_work> work, callback done, instant now) {
  hand_over({owner, lane, std::move(work), allow_partial_, now}, std::move(done), now);
}

void graphql_runs::hand_over(run next, callback done, instant now) {
  const duration waited = now - next.arrived - next.spent_awaiting;
  next.may_wait = waited < limits::arrival_time;
  const serve::read_order order{next.owner, next.lane, limits::query_time - waited,
                                next.lane == serve::read_lane::subscriptions};
  desk_->submit(
      order, std::move(next),
      [this, done = std::move(done)](run& back, const serve::read_end& end, turn& current) {
        finish(std::move(back), done, end, current);
      });
}

void graphql_runs::finish(run back, const callback& done, const serve::read_end& end,
                          turn& current) {
  if (end.failure) return done(*back.work, {error_for(*end.failure), end.took}, current);
  if (!back.failure && !back.unsent.empty())
    return broadcast(std::make_shared<run>(std::move(back)), done, current);
  if (!back.failure || !back.failure->passing || !back.may_wait)
    return done(*back.work, {back.failure, end.took}, current);
  auto again = [this, waiting = std::make_shared<run>(std::move(back)), done](turn& then) {
    hand_over(std::move(*waiting), done, then.now());
  };
  later_->after(limits::refresh_interval / 2, std::move(again), current);
}

void graphql_runs::broadcast(const std::shared_ptr<run>& waiting, const callback& done,
                             turn& current) {
  const auto wanted = std::exchange(waiting->unsent, {});
  const std::size_t outcomes_due = waiting->outcomes.size() + wanted.size();
  // The requests of a batch wait one after the other.
  const bool is_too_late = waiting->spent_awaiting >= verdict_time;
  const serve::address_id address = waiting->owner.address;
  for (const auto& [key, raw] : wanted) {
    auto take = [this, waiting, done, key = key, outcomes_due, since = current.now()](
                    const broadcast_outcome& outcome, turn& then) {
      waiting->outcomes[key] = outcome;
      if (waiting->outcomes.size() < outcomes_due) return;
      waiting->spent_awaiting += then.now() - since;
      hand_over(std::move(*waiting), done, then.now());
    };
    if (is_too_late) {
      take(not_sent("earlier requests of the batch took too long"), current);
    } else {
      verdicts_->send(address, key.first, raw, std::move(take), current);
    }
  }
}

}  // namespace dovetail::http

#include "actors/http/query_desk.hpp"

#include "actors/http/limits.hpp"
#include "storage/graphql/time_limit.hpp"

namespace dovetail::http {

/// What one stay in the pool leaves for the actor.
struct query_desk::findings {
  std::shared_ptr<const sync_status> status;
  bool may_wait = false;
  std::optional<graphql::error> failure;
  std::vector<msg::broadcast_transaction> broadcasts;

  std::optional<std::string> broadcast(node_id id, shared_bytes raw) {
    const auto node = std::ranges::find(status->nodes, id, &node_status::internal_id);
    if (node == status->nodes.end()) return "no running node has that node_internal_id";
    if (node->state == link_state::connecting || node->state == link_state::down) {
      return fmt::format("node {} is not connected", node->name);
    }
    broadcasts.push_back({id, std::move(raw)});
    return std::nullopt;
  }
};

void query_desk::submit(query_job job, instant now) {
  const request_id id = next_.take();
  open_.emplace(id, open_query{std::move(job), now});
  hand_over(id, now);
}

void query_desk::hand_over(request_id id, instant now) {
  open_query& query = open_.at(id);
  const duration waited = now - query.arrived;
  query.found = std::make_shared<findings>(findings{status_, waited < limits::arrival_time});
  auto run = [run = query.job.run, found = query.found,
              allow_partial = allow_partial_](const read_attempt& read) {
    const attempt tried{read,
                        {.allow_partial = allow_partial,
                         .send_transaction = std::bind_front(&findings::broadcast, found.get()),
                         .limit = read.limit},
                        found->may_wait};
    try {
      run(tried);
    } catch (const graphql::error& failure) {
      if (failure.is(graphql::code::time_limit_exceeded)) return false;
      found->failure = failure;
    }
    return true;
  };
  pool_->submit({id, query.job.lane, limits::query_time - waited, std::move(run)});
}

void query_desk::finish(const msg::read_finished& finished, turn& current) {
  const findings& found = *open_.at(finished.request).found;
  for (const auto& each : found.broadcasts) current.send(to::connection(each.node), each);
  if (found.failure && found.failure->passing && found.may_wait) {
    return later_->after(
        limits::refresh_interval / 2,
        [this, id = finished.request](turn& then) { hand_over(id, then.now()); }, current);
  }
  query_end end{found.failure, finished.took};
  if (finished.outcome == msg::read_outcome::out_of_time) {
    end.failure = graphql::out_of_time();
  } else if (finished.outcome == msg::read_outcome::busy) {
    end.failure.emplace(graphql::code::server_busy, "too many slow queries are waiting: try again");
  } else if (finished.outcome == msg::read_outcome::failed) {
    end.failure.emplace(graphql::code::unexpected, finished.failure);
  }
  open_.extract(finished.request).mapped().job.done(end, current);
}

}  // namespace dovetail::http

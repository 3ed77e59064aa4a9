#pragma once

#include "actors/http/timers.hpp"
#include "actors/read_pool/read_port.hpp"
#include "storage/graphql/executor.hpp"

namespace dovetail::http {

/// One try at a query, on a thread of the read pool.
struct attempt {
  const read_attempt& read;
  graphql::execution_options options;
  /// It is young enough to wait for blocks that are about to be saved.
  bool may_wait = false;

  /// Whether the query is run again if it throws this.
  bool retries(const graphql::error& failure) const {
    return failure.is(graphql::code::time_limit_exceeded) ? read.may_give_up()
                                                          : may_wait && failure.passing;
  }
};

struct query_end {
  std::optional<graphql::error> failure;
  /// By its last attempt.
  duration took{};
};

struct query_job {
  read_lane lane = read_lane::requests;
  /// Called on another thread, perhaps more than once. It throws `graphql::error`.
  std::function<void(const attempt&)> run;
  /// Called once, in the actor.
  std::function<void(const query_end&, turn&)> done;
};

/// Hands queries to the read pool, has them wait for a block that is on its way, and sends the
/// transactions that they broadcast.
class query_desk {
public:
  query_desk(std::unique_ptr<read_port> pool, timers& later, bool allow_partial)
      : pool_{std::move(pool)}, later_{&later}, allow_partial_{allow_partial} {}

  /// Broadcasts go only to nodes that this shows as connected.
  void set_status(std::shared_ptr<const sync_status> status) { status_ = std::move(status); }
  const sync_status& status() const { return *status_; }

  void submit(query_job job, instant now);
  void finish(const msg::read_finished& finished, turn& current);

  read_load load() const { return pool_->load(); }

private:
  struct findings;
  struct open_query {
    query_job job;
    instant arrived;
    std::shared_ptr<findings> found;
  };

  void hand_over(request_id id, instant now);

  std::unique_ptr<read_port> pool_;
  timers* later_;
  bool allow_partial_;
  std::shared_ptr<const sync_status> status_ = std::make_shared<const sync_status>();
  request_id next_ = request_id::first();
  std::map<request_id, open_query> open_;
};

}  // namespace dovetail::http

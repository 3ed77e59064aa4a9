#pragma once

#include "actors/http/timers.hpp"
#include "actors/serve/read_port.hpp"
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

/// Hands queries to the read pool, has them wait for a block that is on its way. A mutation is run
/// twice, so that no thread waits for a node: to learn its transactions, and to write their
/// verdicts.
class query_desk {
public:
  static constexpr std::size_t broadcasts_per_mutation = 100;

  query_desk(std::unique_ptr<read_port> pool, timers& later, bool allow_partial)
      : pool_{std::move(pool)}, later_{&later}, allow_partial_{allow_partial} {}

  /// So that a verdict meant for an earlier life of the actor matches nothing.
  void begin(std::int32_t incarnation) { next_ = request_id::first(incarnation); }

  void set_status(std::shared_ptr<const sync_status> status) { status_ = std::move(status); }
  const sync_status& status() const { return *status_; }

  void submit(query_job job, instant now);
  void finish(const msg::read_finished& finished, turn& current);
  void finish(const msg::broadcast_result& result, turn& current);

  read_load load() const { return pool_->load(); }

private:
  struct findings;
  /// A node, and the hash of a transaction's bytes.
  using broadcast_key = std::pair<node_id, hash256>;
  using outcome_map = std::map<broadcast_key, broadcast_outcome>;
  struct open_query {
    query_job job;
    instant arrived;
    std::shared_ptr<findings> found;
    /// Changed only while the query is out of the pool.
    std::shared_ptr<outcome_map> outcomes = std::make_shared<outcome_map>();
    std::size_t verdicts_awaited = 0;
    instant awaiting_since{};
    /// Does not count as the query's time.
    duration spent_awaiting{};
  };
  struct awaited_verdict {
    request_id query;
    broadcast_key key;
  };

  void hand_over(request_id id, instant now);
  void broadcast(request_id id, turn& current);

  std::unique_ptr<read_port> pool_;
  timers* later_;
  bool allow_partial_;
  std::shared_ptr<const sync_status> status_ = std::make_shared<const sync_status>();
  request_id next_ = request_id::first();
  std::map<request_id, open_query> open_;
  std::map<request_id, awaited_verdict> awaited_;
};

}  // namespace dovetail::http

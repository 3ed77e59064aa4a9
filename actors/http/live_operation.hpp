#pragma once

#include "actors/http/graphql_runs.hpp"
#include "messages/chain/hash.hpp"

namespace dovetail::http {

/// One operation that a client began over its WebSocket: whether it must run, and what to send.
class live_operation {
public:
  /// What goes to the read pool and comes back.
  struct evaluation final : graphql_work {
    void run(const attempt& tried) override;

    /// Until the first run has prepared it.
    graphql::json request;
    std::optional<graphql::operation> asked;
    graphql::answer result;
    hash256 digest;
  };

  /// What follows from a run.
  struct outcome {
    /// Empty if the client has nothing new to learn.
    std::string result;
    std::optional<graphql::error> failure;
    bool is_over = false;
  };

  /// `request_bytes` is the size of the message that began it.
  live_operation(graphql::json request, std::size_t request_bytes);

  void notice(const commit_effect& effect) { stale_ = stale_ || looked_at_.affected_by(effect); }
  bool is_due() const { return stale_ && !running_; }
  bool is_running() const { return running_; }
  /// It has answered, and goes on.
  bool is_subscription() const { return answered_; }
  instant rests_until() const { return rests_until_; }
  /// Roughly, and not counting a result on its way.
  std::size_t size_bytes() const;
  /// Saves memory at the cost of running after every commit.
  void forget_keys() { looked_at_.add_transactions(); }

  evaluation begin_run(instant now);
  /// Commits that came during the run must then be passed to `notice`.
  outcome end_run(evaluation back, const query_end& end, instant now);

private:
  /// What a client would notice of a result.
  struct gist {
    hash256 data;
    std::string warnings;
    bool partial = false;
  };

  bool outlasts(const graphql::error& failure);

  /// Empty while it is running.
  evaluation work_;
  std::size_t request_bytes_;
  std::size_t prepared_bytes_ = 0;
  interest looked_at_;
  bool stale_ = true;
  bool running_ = false;
  bool answered_ = false;
  int overruns_ = 0;
  instant rests_until_{};
  std::optional<gist> sent_;
};

}  // namespace dovetail::http

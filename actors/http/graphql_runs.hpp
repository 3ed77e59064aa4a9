#pragma once

#include "actors/http/verdict_waits.hpp"
#include "actors/serve/desk.hpp"
#include "storage/graphql/executor.hpp"

namespace dovetail::http {

/// One try at a query, on a thread of the read pool.
struct attempt {
  const serve::read_attempt& read;
  graphql::execution_options options;
  /// It is young enough to wait for blocks that are about to be saved.
  bool may_wait = false;

  /// Whether the query is run again if it throws this.
  bool retries(const graphql::error& failure) const {
    return failure.is(graphql::code::time_limit_exceeded) ? read.may_give_up()
                                                          : may_wait && failure.passing;
  }
};

/// An operation or a batch, with its progress and its result.
class graphql_work {
public:
  virtual ~graphql_work() = default;
  /// Called on another thread, perhaps more than once. It throws `graphql::error`.
  virtual void run(const attempt& tried) = 0;
};

struct query_end {
  std::optional<graphql::error> failure;
  /// By its last attempt.
  duration took{};
};

/// Takes GraphQL work to the desk until it has its answer. It goes again after a moment if a block
/// that it needs is on its way. A mutation is run twice, so that no thread waits for a node: first
/// to learn its transactions, and then to write their verdicts.
class graphql_runs {
public:
  static constexpr std::size_t broadcasts_per_mutation = 100;

  graphql_runs(serve::desk& desk, verdict_waits& verdicts, timers& later, bool allow_partial)
      : desk_{&desk}, verdicts_{&verdicts}, later_{&later}, allow_partial_{allow_partial} {}

  /// `done(work, end, turn)` is called once, and gets the work back.
  template <std::derived_from<graphql_work> Work, class Done>
  void submit(serve::read_owner owner, serve::read_lane lane, Work work, Done done, instant now) {
    begin(
        owner, lane, std::make_unique<Work>(std::move(work)),
        [done = std::move(done)](graphql_work& back, const query_end& end, turn& current) {
          done(static_cast<Work&>(back), end, current);
        },
        now);
  }

private:
  using callback = std::function<void(graphql_work&, const query_end&, turn&)>;
  struct run;

  void begin(serve::read_owner owner, serve::read_lane lane, std::unique_ptr<graphql_work> work,
             callback done, instant now);
  void hand_over(run next, callback done, instant now);
  void finish(run back, const callback& done, const serve::read_end& end, turn& current);
  void broadcast(const std::shared_ptr<run>& waiting, const callback& done, turn& current);

  serve::desk* desk_;
  verdict_waits* verdicts_;
  timers* later_;
  bool allow_partial_;
};

}  // namespace dovetail::http

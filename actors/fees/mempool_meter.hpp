#pragma once

#include "actors/broadcaster/store_watch.hpp"
#include "actors/fees/shared_answer.hpp"
#include "storage/core/reader_gate.hpp"
#include "storage/read/mempool_gauge.hpp"

namespace dovetail {

/// Keeps the nodes' mempools by fee rate, for as long as someone asks. It has a thread and a reader
/// of its own, so that no verdict waits for it. Nodes take turns, a step each.
class mempool_meter {
public:
  /// How long a listing of a mempool serves.
  static constexpr duration fresh_time = 2s;
  /// After this, askers are given what is known so far.
  static constexpr duration wait_max = 1s;
  /// Look-ups that are left over go on for this long after the last question.
  static constexpr duration interest_time = 60s;

  struct reading {
    std::shared_ptr<const mempool_rates> rates = std::make_shared<const mempool_rates>();
    /// Why `rates` is empty.
    std::string failure;
  };

  /// The end of each job of `worker` must lead to `finish_step`. `gate` may be null.
  mempool_meter(store_watch::reader_opener open, std::shared_ptr<storage::reader_gate> gate,
                std::unique_ptr<worker_port> worker)
      : open_{std::move(open)}, gate_{std::move(gate)}, worker_{std::move(worker)} {}

  void add(node_id node);
  void remove(node_id node, turn& current);
  void ask(node_id node, shared_answer<reading>::taker take, turn& current);
  void finish_step(turn& current);

private:
  struct metered {
    explicit metered(node_id node) : gauge{node} {}

    /// The worker's alone during this node's step.
    query::mempool_gauge gauge;
    shared_answer<reading> answer;
    instant listed_at = instant::min();
    instant asked_at{};
    bool has_work = false;
    /// Someone was waiting when its latest step began.
    bool was_awaited = false;
    std::int64_t last_step = 0;
  };

  void begin_step(instant now);
  void run_step(bool lists, std::chrono::seconds now);

  store_watch::reader_opener open_;
  std::shared_ptr<storage::reader_gate> gate_;
  std::unique_ptr<query::reader> source_;
  std::map<node_id, std::shared_ptr<metered>> nodes_;
  /// Whose step is under way. It outlasts the removal of its node.
  std::shared_ptr<metered> stepping_;
  /// Why that step failed.
  std::optional<std::string> failure_;
  std::int64_t steps_ = 0;
  /// Last, so that its job ends before the rest goes.
  std::unique_ptr<worker_port> worker_;
};

}  // namespace dovetail

#pragma once

#include <array>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <thread>

#include "actors/serve/read_port.hpp"

namespace dovetail {

struct read_pool_limits {
  /// For requests. The other two lanes have half as many each.
  unsigned threads = 4;
  /// A job that runs longer starts again in the slow lane.
  duration quick_time = std::chrono::milliseconds{100};
  /// The other lanes are bounded by the connections and subscriptions that feed them.
  std::size_t slow_jobs_waiting = 100;
};

/// Threads with a read-only connection each, at a lower priority than the sync.
///
/// Requests and subscriptions have a lane each, and slow jobs a third, so that no number of them
/// can keep quick ones waiting long. Every attempt passes the writer's gate.
class read_pool {
public:
  /// A thread opens `database` when its first job comes.
  read_pool(std::filesystem::path database, std::shared_ptr<storage::reader_gate> gate,
            read_pool_limits limits);
  read_pool(const read_pool&) = delete;
  read_pool& operator=(const read_pool&) = delete;
  /// Its ports must be gone.
  ~read_pool();

  std::unique_ptr<read_port> attach(read_port::events post);

private:
  using clock = std::chrono::steady_clock;
  class port;

  struct owner {
    explicit owner(read_port::events to) : post{std::move(to)} {}
    read_port::events post;
    std::atomic<bool> gone = false;
  };
  struct task {
    read_job job;
    std::shared_ptr<owner> from;
    /// When its whole time is up. Unset until that has begun to run.
    std::optional<clock::time_point> end;
    duration took{};
  };
  struct lane {
    std::deque<task> tasks;
    std::condition_variable wake;
  };

  lane& lane_of(read_lane kind);
  std::size_t threads_in(read_lane kind) const;
  void enqueue(lane& into, task next);
  std::optional<task> take(lane& from);
  void work(lane& own);
  /// Returns false if its time in this lane ran out.
  bool try_in(const lane& own, task& next, std::optional<query::reader>& source);
  void finish(task ended, msg::read_outcome outcome, std::string failure = {});
  read_load load() const;

  std::filesystem::path database_;
  std::shared_ptr<storage::reader_gate> gate_;
  read_pool_limits limits_;
  mutable std::mutex mutex_;
  lane requests_;
  lane subscriptions_;
  lane slow_;
  bool stopping_ = false;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> slowed_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace dovetail

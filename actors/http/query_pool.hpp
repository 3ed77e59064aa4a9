#pragma once

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <thread>

#include "actors/http/transport.hpp"
#include "storage/graphql/executor.hpp"

namespace dovetail::http {

/// One try at a job, on one of the pool's threads.
struct attempt {
  query::reader& source;
  graphql::deadline limit;
  bool may_go_slow = false;
  bool may_wait = false;

  /// Whether the pool would run the job again if it threw this.
  bool retries(const graphql::error& failure) const {
    return (may_go_slow && failure.is(graphql::code::time_limit_exceeded)) ||
           (may_wait && failure.passing);
  }
};

struct job {
  /// May be called more than once.
  std::function<void(const attempt&)> run;
  /// Called once, on the transport's thread, with what the last attempt threw.
  std::function<void(const std::optional<graphql::error>&)> done;
  std::chrono::steady_clock::time_point arrived = std::chrono::steady_clock::now();
};

/// Threads with a read-only connection each, at a lower priority than the sync.
///
/// Requests and subscriptions have a lane each. A job that outstays its short turn there starts
/// again in the slow lane, so that no number of slow queries can keep quick ones waiting long.
class query_pool {
public:
  enum lane_name { requests, subscriptions, slow };

  query_pool(std::filesystem::path database, transport& replies);
  /// Abandons all jobs.
  ~query_pool();

  void submit(lane_name name, job next);
  /// Drops whatever is submitted from now on, and waits for the threads.
  void stop();

  std::size_t waiting() const;
  std::uint64_t finished() const { return finished_; }
  std::uint64_t slowed() const { return slowed_; }

private:
  struct lane {
    std::deque<job> jobs;
    std::condition_variable wake;
  };

  std::optional<job> take(lane& from);
  void work(lane_name name);
  void finish(job ended, std::optional<graphql::error> failure);

  std::filesystem::path database_;
  transport& replies_;
  mutable std::mutex mutex_;
  std::array<lane, 3> lanes_;
  std::atomic<bool> stopping_ = false;
  std::atomic<std::uint64_t> finished_ = 0;
  std::atomic<std::uint64_t> slowed_ = 0;
  std::vector<std::thread> threads_;
};

}  // namespace dovetail::http

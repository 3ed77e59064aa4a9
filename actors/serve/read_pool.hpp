#pragma once

#include <condition_variable>
#include <filesystem>
#include <thread>

#include "actors/serve/fair_queue.hpp"

namespace dovetail::serve {

/// The threads behind the `fair_queue`, each with a read-only connection. They run at a lower
/// priority than the sync.
///
/// Every job passes the writer's gate: a slow one as a lasting reader, and any other as a brief
/// one.
class read_pool final : public read_port {
public:
  /// A thread opens `database` when its first job comes.
  read_pool(std::filesystem::path database, std::shared_ptr<storage::reader_gate> gate,
            queue_limits limits);
  read_pool(const read_pool&) = delete;
  read_pool& operator=(const read_pool&) = delete;
  /// Its desks must be gone.
  ~read_pool() override;

  void submit(std::vector<read_task> tasks) override;
  std::vector<read_task> withdraw(const desk_address& desk, read_owner owner) override;
  read_load load() const override;

private:
  void work(read_lane lane);
  /// Waits for a job. It has no tasks once the pool is stopping.
  read_job next_job(read_lane lane);
  /// Wakes one thread of each lane that has tasks. That thread wakes the next if it leaves any.
  void wake_threads();

  std::filesystem::path database_;
  std::shared_ptr<storage::reader_gate> gate_;
  mutable std::mutex mutex_;
  fair_queue queue_;
  std::array<std::condition_variable, read_lanes.size()> wake_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace dovetail::serve

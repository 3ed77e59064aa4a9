#include "actors/serve/read_pool.hpp"

#include <unistd.h>

namespace dovetail::serve {

read_pool::read_pool(std::filesystem::path database, std::shared_ptr<storage::reader_gate> gate,
                     queue_limits limits)
    : database_{std::move(database)}, gate_{std::move(gate)}, queue_{limits} {
  for (const read_lane lane : read_lanes) {
    for (std::size_t i = 0; i < limits.threads_in(lane); ++i)
      threads_.emplace_back([this, lane] { work(lane); });
  }
}

read_pool::~read_pool() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  for (auto& each : wake_) each.notify_all();
  for (auto& thread : threads_) thread.join();
}

void read_pool::submit(std::vector<read_task> tasks) {
  const auto now = std::chrono::steady_clock::now();
  const std::scoped_lock lock{mutex_};
  for (read_task& task : tasks) queue_.add(std::move(task), now);
  wake_threads();
}

std::vector<read_task> read_pool::withdraw(const desk_address& desk, read_owner owner) {
  const std::scoped_lock lock{mutex_};
  return queue_.withdraw(desk.number, owner);
}

read_load read_pool::load() const {
  const std::scoped_lock lock{mutex_};
  return queue_.load();
}

void read_pool::wake_threads() {
  for (const read_lane lane : read_lanes) {
    if (queue_.can_run(lane)) wake_.at(static_cast<std::size_t>(lane)).notify_one();
  }
}

read_job read_pool::next_job(read_lane lane) {
  std::unique_lock lock{mutex_};
  wake_.at(static_cast<std::size_t>(lane)).wait(lock, [&] {
    return stopping_ || queue_.can_run(lane);
  });
  if (stopping_) return {};
  read_job job = queue_.take(lane);
  wake_threads();
  return job;
}

void read_pool::work(read_lane lane) {
  using enum storage::reader_gate::reader;
  // On Linux this lowers the calling thread alone.
  [[maybe_unused]] const int niceness = ::nice(lane == read_lane::slow ? 10 : 5);
  std::optional<query::reader> source;
  const std::function<query::reader&()> open = [&]() -> query::reader& {
    return source ? *source : source.emplace(database_);
  };
  for (read_job job; !(job = next_job(lane)).tasks.empty();) {
    {
      const storage::reader_gate::pass pass{*gate_, lane == read_lane::slow ? lasting : brief};
      job.run(open, {.gate = gate_.get()});
    }
    std::unique_lock lock{mutex_};
    std::vector<read_task> ended = queue_.finish(std::move(job));
    // This thread looks after its own lane.
    if (queue_.can_run(read_lane::slow)) wake_.back().notify_one();
    lock.unlock();
    hand_back(std::move(ended));
  }
}

}  // namespace dovetail::serve

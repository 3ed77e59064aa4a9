#include "actors/serve/read_pool.hpp"

#include <unistd.h>

namespace dovetail {

class read_pool::port final : public read_port {
public:
  port(read_pool& pool, events post)
      : pool_{&pool}, owner_{std::make_shared<owner>(std::move(post))} {}
  ~port() override { owner_->gone = true; }

  void submit(read_job job) override {
    task next{std::move(job), owner_};
    if (next.job.lane == read_lane::requests) next.end = clock::now() + next.job.time;
    lane& into = pool_->lane_of(next.job.lane);
    pool_->enqueue(into, std::move(next));
  }
  read_load load() const override { return pool_->load(); }
  std::size_t threads_in(read_lane kind) const override { return pool_->threads_in(kind); }

private:
  read_pool* pool_;
  std::shared_ptr<owner> owner_;
};

read_pool::read_pool(std::filesystem::path database, std::shared_ptr<storage::reader_gate> gate,
                     read_pool_limits limits)
    : database_{std::move(database)}, gate_{std::move(gate)}, limits_{limits} {
  for (const read_lane kind : {read_lane::requests, read_lane::subscriptions, read_lane::slow}) {
    for (std::size_t i = 0; i < threads_in(kind); ++i)
      threads_.emplace_back([this, kind] { work(lane_of(kind)); });
  }
}

read_pool::lane& read_pool::lane_of(read_lane kind) {
  if (kind == read_lane::requests) return requests_;
  return kind == read_lane::subscriptions ? subscriptions_ : slow_;
}

std::size_t read_pool::threads_in(read_lane kind) const {
  return kind == read_lane::requests ? limits_.threads : std::max(limits_.threads / 2, 1U);
}

read_pool::~read_pool() {
  {
    const std::scoped_lock lock{mutex_};
    stopping_ = true;
  }
  for (lane* each : {&requests_, &subscriptions_, &slow_}) each->wake.notify_all();
  for (auto& thread : threads_) thread.join();
}

std::unique_ptr<read_port> read_pool::attach(read_port::events post) {
  return std::make_unique<port>(*this, std::move(post));
}

void read_pool::enqueue(lane& into, task next) {
  std::unique_lock lock{mutex_};
  if (&into == &slow_ && slow_.tasks.size() >= limits_.slow_jobs_waiting) {
    lock.unlock();
    return finish(std::move(next), msg::read_outcome::busy);
  }
  into.tasks.push_back(std::move(next));
  lock.unlock();
  into.wake.notify_one();
}

std::optional<read_pool::task> read_pool::take(lane& from) {
  std::unique_lock lock{mutex_};
  from.wake.wait(lock, [&] { return stopping_ || !from.tasks.empty(); });
  if (stopping_) return std::nullopt;
  auto next = std::move(from.tasks.front());
  from.tasks.pop_front();
  return next;
}

void read_pool::work(lane& own) {
  // On Linux this lowers the calling thread alone.
  [[maybe_unused]] const int niceness = ::nice(&own == &slow_ ? 10 : 5);
  std::optional<query::reader> source;
  while (auto next = take(own)) {
    try {
      if (try_in(own, *next, source)) {
        finish(std::move(*next), msg::read_outcome::done);
      } else if (&own == &slow_ || next->from->gone) {
        finish(std::move(*next), msg::read_outcome::out_of_time);
      } else {
        ++slowed_;
        enqueue(slow_, std::move(*next));
      }
    } catch (const std::exception& failure) {
      finish(std::move(*next), msg::read_outcome::failed, failure.what());
    }
  }
}

bool read_pool::try_in(const lane& own, task& next, std::optional<query::reader>& source) {
  using enum storage::reader_gate::reader;
  const bool is_slow = &own == &slow_;
  // A job that the gate evicted still has time, and starts again when the gate opens.
  while (!next.from->gone) {
    const storage::reader_gate::pass pass{*gate_, is_slow ? lasting : brief};
    if (!source) source.emplace(database_);
    const auto start = clock::now();
    if (is_slow && !next.end) next.end = start + next.job.time;
    const query::deadline limit{is_slow ? *next.end : start + limits_.quick_time, &next.from->gone,
                                gate_.get()};
    const bool finished = next.job.run({*source, limit, is_slow});
    next.took = std::chrono::duration_cast<duration>(clock::now() - start);
    if (finished || limit.is_time_up()) return finished;
  }
  return false;
}

void read_pool::finish(task ended, msg::read_outcome outcome, std::string failure) {
  ++finished_;
  ended.job.run = nullptr;
  if (ended.from->gone) return;
  ended.from->post(msg::read_finished{ended.job.request, outcome, ended.took, std::move(failure)});
}

read_load read_pool::load() const {
  const std::scoped_lock lock{mutex_};
  return {requests_.tasks.size() + subscriptions_.tasks.size() + slow_.tasks.size(), finished_,
          slowed_};
}

}  // namespace dovetail

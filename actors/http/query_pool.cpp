#include "actors/http/query_pool.hpp"

#include <unistd.h>

#include "actors/http/limits.hpp"
#include "storage/read/reader.hpp"

namespace dovetail::http {

query_pool::query_pool(std::filesystem::path database, transport& replies)
    : database_{std::move(database)}, replies_{replies} {
  const auto cores = std::clamp(std::thread::hardware_concurrency(), 4U, 16U);
  for (const auto name : {requests, subscriptions, slow}) {
    for (unsigned i = 0; i < (name == requests ? cores : cores / 2); ++i) {
      threads_.emplace_back([this, name] { work(name); });
    }
  }
}

query_pool::~query_pool() { stop(); }

void query_pool::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopping_ = true;
  }
  for (auto& each : lanes_) each.wake.notify_all();
  for (auto& thread : std::exchange(threads_, {})) thread.join();
  for (auto& each : lanes_) each.jobs.clear();
}

void query_pool::submit(lane_name name, job next) {
  std::unique_lock lock{mutex_};
  if (stopping_) return;
  // The other lanes are bounded by the connections and subscriptions that feed them.
  if (name == slow && lanes_[slow].jobs.size() >= limits::slow_queries_waiting) {
    return finish(std::move(next), graphql::error{graphql::code::server_busy,
                                                  "too many slow queries are waiting: try again"});
  }
  lanes_[name].jobs.push_back(std::move(next));
  lock.unlock();
  lanes_[name].wake.notify_one();
}

std::size_t query_pool::waiting() const {
  const std::lock_guard lock{mutex_};
  return lanes_[requests].jobs.size() + lanes_[subscriptions].jobs.size() +
         lanes_[slow].jobs.size();
}

std::optional<job> query_pool::take(lane& from) {
  std::unique_lock lock{mutex_};
  from.wake.wait(lock, [&] { return stopping_ || !from.jobs.empty(); });
  if (stopping_) return {};
  auto next = std::move(from.jobs.front());
  from.jobs.pop_front();
  return next;
}

void query_pool::finish(job ended, std::optional<graphql::error> failure) {
  ++finished_;
  replies_.post([ended = std::move(ended), failure = std::move(failure)] { ended.done(failure); });
}

void query_pool::work(lane_name name) {
  // On Linux this lowers the calling thread alone.
  [[maybe_unused]] const int niceness = ::nice(name == slow ? 10 : 5);
  std::optional<query::reader> source;
  while (auto next = take(lanes_[name])) {
    const auto now = std::chrono::steady_clock::now();
    const auto end =
        name == slow ? next->arrived + limits::query_time : now + limits::quick_query_time;
    std::optional<attempt> tried;
    try {
      if (!source) source.emplace(database_);
      next->run(tried.emplace(attempt{
          *source, {end, &stopping_}, name != slow, now < next->arrived + limits::arrival_time}));
      finish(std::move(*next), {});
    } catch (const graphql::error& failure) {
      if (!tried->retries(failure)) {
        finish(std::move(*next), failure);
      } else if (failure.passing) {
        replies_.post([this, name, again = std::move(*next)] { submit(name, again); },
                      limits::refresh_interval / 2);
      } else {
        ++slowed_;
        submit(slow, std::move(*next));
      }
    } catch (const std::exception& failure) {
      finish(std::move(*next), graphql::error{graphql::code::unexpected, failure.what()});
    }
  }
}

}  // namespace dovetail::http

// What a serving actor sees of the threads that run its queries.
#pragma once

#include <functional>

#include "actors/shell/ports.hpp"
#include "storage/read/reader/deadline.hpp"

namespace dovetail {

enum class read_lane {
  /// A client is waiting, so the job's time runs from when it is submitted.
  requests,
  /// Better late than never, so the job's time runs from when a thread takes it up.
  subscriptions,
  /// For a job that is known to be slow. Those of the other two come here when they prove to be.
  slow,
};

/// One try at a job.
struct read_attempt {
  query::reader& source;
  query::deadline limit;
  /// `limit` is the end of the job's whole time, and not just of a short turn.
  bool has_whole_time = false;

  /// Whether the job is run again if it gives up now.
  bool may_give_up() const { return !has_whole_time || !limit.is_time_up(); }
};

struct read_job {
  request_id request;
  read_lane lane = read_lane::requests;
  duration time{};
  /// Returns false if it gave up because the attempt's limit had passed. It may outlive the actor,
  /// so it must own all that it uses. The actor leaves that alone until `read_finished`.
  std::function<bool(const read_attempt&)> run;
};

/// Of the whole pool.
struct read_load {
  std::size_t waiting = 0;
  std::uint64_t finished = 0;
  std::uint64_t slowed = 0;
};

/// Each job is followed by one `read_finished`. Destroying the port abandons its jobs.
class read_port {
public:
  using events = poster<msg::list<msg::read_finished>>;

  virtual ~read_port() = default;
  virtual void submit(read_job job) = 0;
  virtual read_load load() const = 0;
  virtual std::size_t threads_in(read_lane lane) const = 0;
};

}  // namespace dovetail

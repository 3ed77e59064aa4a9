#pragma once

#include <list>
#include <map>
#include <set>

#include "actors/serve/read_job.hpp"

namespace dovetail::serve {

struct queue_limits {
  /// For requests. Subscriptions have half as many, and slow reads one more than that.
  unsigned threads = 4;
  duration quick_time = std::chrono::milliseconds{100};
  /// For one address. Patient reads are bounded by the connections and subscriptions that feed
  /// them, and are never refused.
  std::size_t slow_reads_waiting = 100;

  std::size_t threads_in(read_lane lane) const;
};

/// Decides whose read runs next, across all protocols. It has no threads and no lock of its own, so
/// that the simulation can run it too.
///
/// 1. In each lane, the address that has lately had the least reading time goes next. The same rule
///    then chooses among that address's protocols, and among their connections. Clients that have
///    no limits by address count as one address for each protocol.
/// 2. No address is given all the threads for requests, or all those for slow reads.
/// 3. Tasks that can share a snapshot go into one job. A connection whose task took a whole slice
///    shares no job until one is quick again, since the others' answers would wait for it.
/// 4. A task that outlasts the quick time goes on in the slow lane. An impatient one is refused
///    instead if its own address has too many waiting there.
class fair_queue {
public:
  static constexpr std::size_t tasks_per_job = 128;

  explicit fair_queue(queue_limits limits) : limits_{limits} {}

  void add(read_task task, query::deadline::time_point now);
  /// Whether the lane has a free thread, and a task that may have it.
  bool can_run(read_lane lane) const;
  /// Call it only if `can_run`.
  read_job take(read_lane lane);
  /// Returns the tasks that have ended, and queues the others again.
  std::vector<read_task> finish(read_job job);
  std::vector<read_task> withdraw(std::uint64_t desk, read_owner owner);

  read_load load() const;

private:
  /// A lane, an address, a protocol or a connection. It lasts while it has tasks.
  struct share {
    /// The reading time used, and then the order of arrival.
    using rank = std::pair<duration, std::uint64_t>;

    share* whole = nullptr;
    std::uint64_t key = 0;
    rank place;
    /// What a new part counts as having used, so that it neither owes nor is owed for the past.
    duration par{};
    std::size_t waiting = 0;
    std::size_t taken = 0;
    std::map<std::uint64_t, share> parts;
    /// The parts that have tasks waiting.
    std::map<rank, share*> turns;

    /// Of a lane or an address.
    std::size_t jobs = 0;
    /// These two are of a connection.
    std::list<read_task> tasks;
    bool is_heavy = false;
  };

  share& root_of(read_lane lane) { return lanes_.at(static_cast<std::size_t>(lane)); }
  const share& root_of(read_lane lane) const { return lanes_.at(static_cast<std::size_t>(lane)); }
  /// The share of a connection, which is made if there is none.
  share& share_of(read_lane lane, std::uint64_t desk, read_owner owner);
  share& share_of(read_lane lane, const read_task& task) {
    return share_of(lane, task.desk->number, task.order.owner);
  }
  static share& address_above(share& connection) { return *connection.whole->whole; }
  /// Changes the counts of a connection and of all that it is part of, any of which may then end.
  void count(share& connection, std::ptrdiff_t waiting, std::ptrdiff_t taken, duration used = {});
  bool may_have_thread(read_lane lane, const share& address) const;
  void enqueue(read_lane lane, read_task task);
  /// Returns false if it is refused, and has ended.
  bool move_to_slow_lane(read_task& task);

  queue_limits limits_;
  std::array<share, read_lanes.size()> lanes_;
  std::uint64_t arrivals_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t slowed_ = 0;
};

}  // namespace dovetail::serve

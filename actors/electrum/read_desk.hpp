#pragma once

#include <deque>
#include <list>
#include <map>
#include <set>

#include "actors/serve/read_port.hpp"
#include "actors/shell/turn.hpp"
#include "storage/follow/served_chain.hpp"

namespace dovetail::electrum {

struct read_end {
  std::optional<failure> fault;
  /// It was not run, since its owner has left. There is a `fault` too.
  bool was_dropped = false;
};

struct read_task {
  /// Called on another thread, perhaps more than once, so it owns all that it uses.
  std::function<void(served_chain&)> run;
  /// Called once, in the actor.
  std::function<void(const read_end&, turn&)> done;
};

/// Shares the read pool among clients. Most tasks take less time than a snapshot does to open, so
/// those that wait together are run together.
///
/// 1. Owners take turns, and in a lane for clients none has all the threads.
/// 2. A job ends after `slice`, and the tasks that it did not reach keep their places. An owner
///    whose task took that long shares no job until one is quick again.
/// 3. A task that outlasts the pool's quick time goes on alone in the slow lane.
/// 4. One that awaits blocks is parked until `release`.
class read_desk {
public:
  static constexpr std::size_t tasks_per_job = 128;
  static constexpr duration slice = 5ms;

  /// `ids` is shared with the actor's other askers.
  read_desk(read_port& pool, request_id& ids, serving_terms terms);

  const serving_terms& terms() const { return *terms_; }
  /// For the jobs to come.
  void set_terms(serving_terms terms);

  void submit(client_id owner, read_task task, read_lane lane = read_lane::requests);
  /// Fills the free threads. Call it at the end of each turn.
  void dispatch();
  /// Returns whether a task was parked.
  bool finish(const msg::read_finished& finished, turn& current);
  void release();

  /// A paused owner's tasks wait.
  void set_paused(client_id owner, bool paused);
  void drop(client_id owner, turn& current);

  std::size_t waiting() const;

private:
  struct item;
  struct job;
  struct queue {
    std::list<read_task> tasks;
    std::size_t jobs = 0;
    bool is_heavy = false;
    bool has_turn = false;
  };
  struct lane {
    read_lane kind;
    std::size_t jobs_max = 0;
    std::size_t jobs = 0;
    std::size_t waiting = 0;
    std::map<client_id, queue> queues;
    std::deque<client_id> turns;
  };
  struct parked_task {
    client_id owner;
    read_lane lane;
    read_task task;
  };

  lane& lane_of(read_lane kind) { return lanes_.at(static_cast<std::size_t>(kind)); }
  /// Gives the owner a turn if it has tasks, and forgets it if it has nothing at all.
  void review(lane& in, client_id owner);
  void start_job(lane& in);
  void report(const item& ended, turn& current);

  read_port& pool_;
  request_id& ids_;
  std::shared_ptr<const serving_terms> terms_;
  std::array<lane, 3> lanes_;
  std::map<request_id, std::shared_ptr<job>> running_;
  std::vector<parked_task> parked_;
  std::set<client_id> paused_;
  std::optional<instant> last_warning_;
};

}  // namespace dovetail::electrum

#include "actors/serve/fair_queue.hpp"

#include <ranges>

namespace dovetail::serve {
namespace {

/// A task is charged this when it is taken, so that owners take turns within one job too.
constexpr duration charge_in_advance{10};

}  // namespace

std::size_t queue_limits::threads_in(read_lane lane) const {
  if (lane == read_lane::requests) return threads;
  return std::max(threads / 2, 1U) + (lane == read_lane::slow ? 1 : 0);
}

fair_queue::share& fair_queue::share_of(read_lane lane, std::uint64_t desk, read_owner owner) {
  share* at = &root_of(lane);
  for (const std::uint64_t key :
       {owner.address != 0 ? owner.address : desk, desk, owner.connection}) {
    const auto [part, is_new] = at->parts.try_emplace(key);
    if (is_new) {
      part->second.whole = at;
      part->second.key = key;
      part->second.place.first = at->par;
    }
    at = &part->second;
  }
  return *at;
}

void fair_queue::count(share& connection, std::ptrdiff_t waiting, std::ptrdiff_t taken,
                       duration used) {
  for (share* at = &connection; at != nullptr;) {
    share& own = *std::exchange(at, at->whole);
    const bool had_turn = own.waiting > 0;
    own.waiting += waiting;
    own.taken += taken;
    if (at == nullptr) break;
    if (taken > 0) at->par = std::max(at->par, own.place.first);
    // Without this, a stream of newcomers would keep ahead of an old debtor for ever.
    at->par += used / std::ssize(at->parts);
    if (!had_turn || own.waiting == 0 || used > duration::zero()) {
      if (had_turn) at->turns.erase(own.place);
      own.place = {own.place.first + used, ++arrivals_};
      if (own.waiting > 0) at->turns.emplace(own.place, &own);
    }
    if (own.waiting + own.taken == 0) at->parts.erase(std::uint64_t{own.key});
  }
}

void fair_queue::enqueue(read_lane lane, read_task task) {
  share& own = share_of(lane, task);
  own.tasks.push_back(std::move(task));
  count(own, +1, 0);
}

void fair_queue::add(read_task task, query::deadline::time_point now) {
  if (!task.order.is_patient) task.end = now + task.order.time;
  const read_lane lane = task.order.lane;
  enqueue(lane, std::move(task));
}

bool fair_queue::may_have_thread(read_lane lane, const share& address) const {
  return lane == read_lane::subscriptions || address.jobs == 0 ||
         address.jobs + 1 < limits_.threads_in(lane);
}

bool fair_queue::can_run(read_lane lane) const {
  const share& root = root_of(lane);
  return root.jobs < limits_.threads_in(lane) &&
         std::ranges::any_of(root.turns,
                             [&](const auto& each) { return may_have_thread(lane, *each.second); });
}

read_job fair_queue::take(read_lane lane) {
  share& root = root_of(lane);
  const std::size_t threads = limits_.threads_in(lane);
  const std::size_t wanted =
      lane == read_lane::slow
          ? 1
          : std::clamp<std::size_t>(root.waiting / (threads - root.jobs), 1, tasks_per_job);
  read_job job{lane, limits_.quick_time};
  std::set<const share*> in_job;
  while (job.tasks.size() < wanted) {
    const auto turn = std::ranges::find_if(root.turns, [&](const auto& each) {
      return may_have_thread(lane, *each.second) || in_job.contains(each.second);
    });
    if (turn == root.turns.end()) break;
    share& address = *turn->second;
    share& own = *address.turns.begin()->second->turns.begin()->second;
    const bool goes_alone = own.is_heavy || !own.tasks.front().terms;
    if (!job.tasks.empty() && (goes_alone || own.tasks.front().terms != job.tasks.front().terms))
      break;
    if (in_job.insert(&address).second) ++address.jobs;
    job.tasks.push_back(std::move(own.tasks.front()));
    own.tasks.pop_front();
    count(own, -1, +1, charge_in_advance);
    if (goes_alone) break;
  }
  ++root.jobs;
  return job;
}

std::vector<read_task> fair_queue::finish(read_job job) {
  --root_of(job.lane).jobs;
  std::set<const share*> in_job;
  std::vector<read_task> done;
  // Backwards, so that those that were not reached go back to the front in their order.
  for (read_task& task : job.tasks | std::views::reverse) {
    share& own = share_of(job.lane, task);
    if (in_job.insert(&address_above(own)).second) --address_above(own).jobs;
    const duration took = task.took;
    if (task.reached == read_task::stage::waiting) {
      task.took = {};
      own.tasks.push_front(std::move(task));
      count(own, +1, -1, took);
      continue;
    }
    own.is_heavy = took >= read_job::slice || (own.is_heavy && job.tasks.size() > 1);
    count(own, 0, -1, took);
    if (task.reached == read_task::stage::ended || !move_to_slow_lane(task))
      done.push_back(std::move(task));
  }
  std::ranges::reverse(done);
  finished_ += done.size();
  return done;
}

bool fair_queue::move_to_slow_lane(read_task& task) {
  share& own = share_of(read_lane::slow, task);
  if (!task.order.is_patient && address_above(own).waiting >= limits_.slow_reads_waiting) {
    count(own, 0, 0);
    task.failure.emplace(read_failure::cause::busy);
    return false;
  }
  ++slowed_;
  task.reached = read_task::stage::waiting;
  enqueue(read_lane::slow, std::move(task));
  return true;
}

std::vector<read_task> fair_queue::withdraw(std::uint64_t desk, read_owner owner) {
  std::vector<read_task> taken_back;
  for (const read_lane lane : read_lanes) {
    share& own = share_of(lane, desk, owner);
    std::list<read_task> tasks = std::exchange(own.tasks, {});
    count(own, -std::ssize(tasks), 0);
    std::ranges::move(tasks, std::back_inserter(taken_back));
  }
  return taken_back;
}

read_load fair_queue::load() const {
  read_load now{0, finished_, slowed_};
  for (const share& lane : lanes_) now.waiting += lane.waiting;
  return now;
}

}  // namespace dovetail::serve

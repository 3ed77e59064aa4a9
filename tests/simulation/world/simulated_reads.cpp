#include "tests/simulation/world/simulated_reads.hpp"

namespace dovetail::simulation {
namespace {

// A deadline takes a plain function for its clock. The machine's speed must not change a seed's
// run, so this one moves only when it is read.
thread_local query::deadline::time_point read_clock;
thread_local duration read_clock_step;

query::deadline::time_point look_at_read_clock() { return read_clock += read_clock_step; }

}  // namespace

void simulated_reads::submit(std::vector<serve::read_task> tasks) {
  for (serve::read_task& task : tasks)
    queue_.add(std::move(task), query::deadline::time_point{world_->now()});
  fill_threads();
}

void simulated_reads::fill_threads() {
  for (const serve::read_lane lane : serve::read_lanes) {
    while (queue_.can_run(lane)) {
      const auto job = std::make_shared<serve::read_job>(queue_.take(lane));
      const query::deadline::time_point began{world_->now()};
      run(*job);
      const duration took =
          std::min(std::chrono::duration_cast<duration>(read_clock - began), job->quick_time);
      world_->after_read(
          lane == serve::read_lane::slow ? world_->faults_of_reads().slow_time : took, [this, job] {
            serve::hand_back(queue_.finish(std::move(*job)));
            fill_threads();
          });
    }
  }
}

void simulated_reads::run(serve::read_job& job) {
  const read_faults faults = world_->faults_of_reads();
  const auto strikes = [&](int percent) { return percent > 0 && random_->percent(percent); };
  read_clock = query::deadline::time_point{world_->now()};
  read_clock_step = {};
  if (job.lane != serve::read_lane::slow) {
    if (strikes(faults.sluggish)) read_clock_step = std::chrono::milliseconds{1};
    if (strikes(faults.slow)) read_clock_step = job.quick_time;
  }
  const bool fails = strikes(faults.failing);
  query::reader source{world_->store_connection()};
  const auto open = [&]() -> query::reader& {
    if (fails) throw std::runtime_error{"a simulated fault"};
    return source;
  };
  job.run(open, {.now = look_at_read_clock});
}

}  // namespace dovetail::simulation

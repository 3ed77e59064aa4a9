#pragma once

#include "actors/serve/fair_queue.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::simulation {

/// What can go wrong with reads, in percent of the jobs.
struct read_faults {
  /// Each look at the clock takes so long that the job's slice, and often its quick time, runs out.
  int sluggish = 0;
  /// It does not get to run within its quick time.
  int slow = 0;
  /// The store cannot be opened.
  int failing = 0;
  /// How long a slow thread is kept by each job.
  duration slow_time{};
};

/// The real queue and the real jobs, with threads that exist only in virtual time. A job reads the
/// store when it is taken, and keeps its thread until some time later.
class simulated_reads final : public serve::read_port {
public:
  struct host {
    virtual ~host() = default;
    virtual instant now() = 0;
    virtual storage::database& store_connection() = 0;
    virtual read_faults faults_of_reads() = 0;
    /// Calls `end` once the usual time of a read, and `more`, have passed.
    virtual void after_read(duration more, std::function<void()> end) = 0;
  };

  simulated_reads(host& world, simnode::random_source& random) : world_{&world}, random_{&random} {}

  void submit(std::vector<serve::read_task> tasks) override;
  std::vector<serve::read_task> withdraw(const serve::desk_address& desk,
                                         serve::read_owner owner) override {
    return queue_.withdraw(desk.number, owner);
  }
  serve::read_load load() const override { return queue_.load(); }

private:
  void fill_threads();
  void run(serve::read_job& job);

  host* world_;
  simnode::random_source* random_;
  serve::fair_queue queue_{{}};
};

}  // namespace dovetail::simulation

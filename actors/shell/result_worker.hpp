#pragma once

#include "actors/shell/setting.hpp"

namespace dovetail {

/// A thread for one job at a time, whose result comes to the actor inside `job_finished`.
template <class Result>
class result_worker {
public:
  result_worker(const surroundings& world, const worker_port::events& post,
                worker_priority priority)
      : port_{world.make_worker(worker_port::events{[post, finished = finished_](const message&) {
                                  post(msg::job_finished{{std::move(*finished)}});
                                }},
                                priority)} {}

  /// `job` returns a `Result`, and throws nothing.
  template <class Job>
  void run(Job job) {
    // A job may own what cannot be copied, and the port wants one that can be.
    port_->run([job = std::make_shared<Job>(std::move(job)), finished = finished_] {
      *finished = std::make_shared<Result>((*job)());
    });
  }
  static Result take(const msg::job_finished& finished) {
    return std::move(*static_cast<Result*>(finished.result.value.get()));
  }

private:
  /// Only the worker's thread uses it, between the end of a job and the message.
  std::shared_ptr<std::shared_ptr<Result>> finished_ = std::make_shared<std::shared_ptr<Result>>();
  std::unique_ptr<worker_port> port_;
};

}  // namespace dovetail

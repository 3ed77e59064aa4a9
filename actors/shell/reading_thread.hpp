#pragma once

#include <deque>

#include "actors/shell/setting.hpp"
#include "messages/chain/text.hpp"
#include "storage/core/reader_gate.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail {

/// Runs an actor's reads of the store in order, on a thread of its own, since pages may be cold.
class reading_thread {
public:
  using events = poster<msg::list<msg::store_was_read>>;
  /// Takes a printable sentence.
  using failure_taker = std::function<void(const std::string&, turn&)>;

  /// Each read passes `gate`, unless that is null.
  reading_thread(const surroundings& world, std::shared_ptr<storage::reader_gate> gate, events post)
      : open_{world.open_query_reader},
        gate_{std::move(gate)},
        post_{std::move(post)},
        worker_{world.make_worker(worker_port::events{[](const message&) {}},
                                  worker_priority::normal)} {}

  /// `read` takes a `query::reader&` on the other thread, and must own all that it uses. `done`
  /// takes its result and a `turn&`.
  template <class Read, class Done>
  void submit(Read read, Done done, failure_taker failed) {
    using result = std::invoke_result_t<Read, query::reader&>;
    jobs_.push_back(
        {[read = std::move(read)](query::reader& source) { return std::any{read(source)}; },
         [done = std::move(done)](const std::any& found, turn& then) {
           done(std::any_cast<const result&>(found), then);
         },
         std::move(failed)});
    if (jobs_.size() == 1) begin_next();
  }

  void finish(const msg::store_was_read& finished, turn& current) {
    const job ended = std::move(jobs_.front());
    jobs_.pop_front();
    if (!jobs_.empty()) begin_next();
    finished.result.value ? ended.done(*finished.result.value, current)
                          : ended.failed(finished.failure, current);
  }

private:
  struct job {
    std::function<std::any(query::reader&)> read;
    std::function<void(const std::any&, turn&)> done;
    failure_taker failed;
  };

  void begin_next() {
    worker_->run([this, read = std::move(jobs_.front().read)] {
      msg::store_was_read finished;
      try {
        if (!source_) source_ = open_();
        std::optional<storage::reader_gate::pass> pass;
        if (gate_) pass.emplace(*gate_, storage::reader_gate::reader::lasting);
        finished.result.value = std::make_shared<const std::any>(read(*source_));
      } catch (const std::exception& problem) {
        finished.failure = "the store cannot be read: " + printable(problem.what());
      }
      post_(std::move(finished));
    });
  }

  std::function<std::unique_ptr<query::reader>()> open_;
  std::shared_ptr<storage::reader_gate> gate_;
  events post_;
  std::unique_ptr<query::reader> source_;
  /// The first is under way.
  std::deque<job> jobs_;
  /// Last, so that its job ends before the rest goes.
  std::unique_ptr<worker_port> worker_;
};

}  // namespace dovetail

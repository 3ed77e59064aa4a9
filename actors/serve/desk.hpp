#pragma once

#include <unordered_map>

#include "actors/serve/read_task.hpp"
#include "actors/shell/turn.hpp"

namespace dovetail::serve {

struct read_end {
  std::optional<read_failure> failure;
  /// How long its last attempt ran.
  duration took{};
};

/// Where any actor hands in reads of the store, and is called back with their results. A read's
/// work goes to a thread and comes back in a message, so the two never share it.
///
/// Destroying a desk gives up its reads.
class desk {
public:
  desk(read_port& pool, desk_address::events post);
  desk(const desk&) = delete;
  desk& operator=(const desk&) = delete;
  ~desk() { address_->is_gone = true; }

  /// With terms, the reads to come are given their `served_chain`.
  void set_terms(serving_terms terms);
  const serving_terms& terms() const { return *terms_; }

  /// Calls `work(attempt)` on another thread, perhaps more than once. Then `done(work, end, turn)`
  /// is called once, in the actor.
  template <class Work, class Done>
  void submit(const read_order& order, Work work, Done done) {
    struct typed final : read_work {
      explicit typed(Work given) : held{std::move(given)} {}
      void run(const read_attempt& attempt) override { held(attempt); }
      Work held;
    };
    add(order, std::make_unique<typed>(std::move(work)),
        [done = std::move(done)](read_work& back, const read_end& end, turn& current) mutable {
          done(static_cast<typed&>(back).held, end, current);
        });
  }

  /// The same for a `read` that returns its result, which `done` is given in place of the work.
  template <class Read, class Done>
  void ask(const read_order& order, Read read, Done done) {
    struct question {
      void operator()(const read_attempt& attempt) { answer = ask(attempt); }
      Read ask;
      std::invoke_result_t<Read&, const read_attempt&> answer{};
    };
    submit(order, question{std::move(read)},
           [done = std::move(done)](question& back, const read_end& end, turn& current) mutable {
             done(back.answer, end, current);
           });
  }

  /// For an actor's own short reads. `read` takes a `query::reader&`. Then either `done` is called
  /// with its result, or `failed` with a sentence.
  template <class Read, class Done, class Failed>
  void look(Read read, Done done, Failed failed) {
    ask(
        {.time = 1min},
        [read = std::move(read)](const read_attempt& attempt) { return read(attempt.source); },
        [done = std::move(done), failed = std::move(failed)](const auto& found, const read_end& end,
                                                             turn& current) {
          end.failure ? failed(end.failure->what(), current) : done(found, current);
        });
  }

  /// Hands the turn's reads over together. Call it at the end of each turn.
  void flush();
  /// Passes over the reads of other desks. Returns whether one began to wait for blocks.
  bool finish(const msg::read_finished& finished, turn& current);
  /// Those that wait for blocks are run again, under the terms as they now are.
  void release();
  /// Ends those of the owner's reads that wait for a thread, as `withdrawn`.
  void withdraw(read_owner owner, turn& current);

  /// Its reads that have not ended.
  std::size_t open() const { return done_.size(); }
  read_load load() const { return pool_->load(); }

private:
  using callback = std::function<void(read_work&, const read_end&, turn&)>;

  void add(const read_order& order, std::unique_ptr<read_work> work, callback done);
  void report(read_task& task, turn& current);

  read_port* pool_;
  std::shared_ptr<desk_address> address_;
  std::shared_ptr<const serving_terms> terms_;
  request_id next_ = request_id::first();
  std::unordered_map<std::uint64_t, callback> done_;
  std::vector<read_task> unsent_;
  std::vector<read_task> awaiting_blocks_;
  instant quiet_until_ = instant::min();
};

}  // namespace dovetail::serve

#include "actors/serve/read_job.hpp"

#include "storage/core/error.hpp"
#include "storage/follow/served_chain.hpp"

namespace dovetail::serve {
namespace {

void end_with(read_task& task, read_failure::cause why, const std::string& text = {}) {
  task.failure.emplace(why, text);
  task.reached = read_task::stage::ended;
}

/// A task that gave way to the writer's gate still has time, and so keeps waiting.
void note_giving_up(read_task& task, const query::deadline& limit, bool has_whole_time) {
  if (task.desk->is_gone) return end_with(task, read_failure::cause::withdrawn);
  if (!limit.is_time_up()) return;
  if (has_whole_time)
    return end_with(task, read_failure::cause::out_of_time, "reading the store took too long");
  task.reached = read_task::stage::needs_time;
}

template <class Read>
void try_task(read_task& task, const query::deadline& limit, bool has_whole_time,
              const Read& read) {
  using enum read_failure::cause;
  if (limit.passed()) return note_giving_up(task, limit, has_whole_time);
  try {
    read();
    task.reached = read_task::stage::ended;
  } catch (const read_failure& failure) {
    end_with(task, failure.why(), failure.what());
  } catch (const query::bad_question& refusal) {
    end_with(task, bad_question, refusal.what());
  } catch (const query::not_found& lack) {
    end_with(task, unavailable, lack.what());
  } catch (const storage::error& problem) {
    if (problem.kind() == storage::fault::interrupted)
      return note_giving_up(task, limit, has_whole_time);
    end_with(task, broken, problem.what() + std::string{remedy_for(problem.kind())});
  } catch (const std::exception& problem) {
    end_with(task, broken, problem.what());
  }
}

}  // namespace

void read_job::run(const std::function<query::reader&()>& open, query::deadline base) {
  const bool is_slow = lane == read_lane::slow;
  const auto began = base.now();
  read_task& first = tasks.front();
  if (is_slow && !first.end) first.end = began + first.order.time;
  base.time = is_slow ? *first.end : began + quick_time;
  base.abandoned = &first.desk->is_gone;

  std::optional<served_chain> chain;
  std::optional<query::interrupter> guard;
  for (auto last = began; read_task & task : tasks) {
    try_task(task, base, is_slow, [&] {
      query::reader& source = open();
      if (task.terms && !chain) {
        chain.emplace(source, *task.terms, base);
        guard.emplace(source, base);
      }
      task.work->run({source, base, chain ? &*chain : nullptr, is_slow});
    });
    const auto now = base.now();
    task.took = std::chrono::duration_cast<duration>(now - std::exchange(last, now));
    if (task.reached == read_task::stage::waiting || now - began >= slice) break;
  }
}

void hand_back(std::vector<read_task> ended) {
  if (ended.empty() || ended.front().desk->is_gone) return;
  const std::shared_ptr<desk_address> to = ended.front().desk;
  to->post(
      msg::read_finished{to->number, {std::make_shared<std::vector<read_task>>(std::move(ended))}});
}

}  // namespace dovetail::serve

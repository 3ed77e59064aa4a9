#include "actors/serve/desk.hpp"

#include "storage/follow/served_chain.hpp"

namespace dovetail::serve {

desk::desk(read_port& pool, desk_address::events post)
    : pool_{&pool}, address_{new desk_address{std::move(post), pool.number_a_desk()}} {}

void desk::set_terms(serving_terms terms) {
  terms_ = std::make_shared<const serving_terms>(std::move(terms));
}

void desk::add(const read_order& order, std::unique_ptr<read_work> work, callback done) {
  const request_id id = next_.take();
  done_.emplace(id.value, std::move(done));
  unsent_.push_back({id, order, address_, nullptr, std::move(work)});
}

void desk::flush() {
  if (unsent_.empty()) return;
  for (read_task& task : unsent_) task.terms = terms_;
  pool_->submit(std::exchange(unsent_, {}));
}

bool desk::finish(const msg::read_finished& finished, turn& current) {
  if (finished.desk != address_->number) return false;
  bool has_to_wait = false;
  for (read_task& task : std::exchange(*finished.tasks.value, {})) {
    if (task.failure && task.failure->why() == read_failure::cause::awaits_blocks) {
      awaiting_blocks_.push_back({task.id, task.order, address_, nullptr, std::move(task.work)});
      has_to_wait = true;
    } else {
      report(task, current);
    }
  }
  return has_to_wait;
}

void desk::report(read_task& task, turn& current) {
  if (task.failure && task.failure->why() == read_failure::cause::broken) {
    if (current.now() >= quiet_until_) {
      quiet_until_ = current.now() + 1min;
      current.warn("a read of the store failed: {}", task.failure->what());
    }
    task.failure.emplace(read_failure::cause::broken,
                         "the server cannot read its store: see its log");
  }
  done_.extract(task.id.value).mapped()(*task.work, {std::move(task.failure), task.took}, current);
}

void desk::release() {
  std::ranges::move(awaiting_blocks_, std::back_inserter(unsent_));
  awaiting_blocks_.clear();
}

void desk::withdraw(read_owner owner, turn& current) {
  flush();
  for (read_task& task : pool_->withdraw(*address_, owner)) {
    task.failure.emplace(read_failure::cause::withdrawn, "the client has left");
    report(task, current);
  }
}

}  // namespace dovetail::serve

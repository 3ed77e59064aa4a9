#include "actors/fees/mempool_meter.hpp"

#include "messages/chain/text.hpp"

namespace dovetail {

void mempool_meter::add(node_id node) { nodes_.try_emplace(node, std::make_shared<metered>(node)); }

void mempool_meter::remove(node_id node, turn& current) {
  if (const auto removed = nodes_.extract(node)) {
    removed.mapped()->answer.settle({.failure = "the node was removed"}, current.now(), current);
  }
}

void mempool_meter::ask(node_id node, shared_answer<reading>::taker take, turn& current) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) {
    return take({.failure = fmt::format("no followed node has the id {}", node)}, current);
  }
  found->second->asked_at = current.now();
  if (found->second->answer.ask(std::move(take), current)) begin_step(current.now());
}

void mempool_meter::begin_step(instant now) {
  if (stepping_) return;
  for (const auto& [id, node] : nodes_) {
    const bool is_wanted =
        node->answer.is_awaited() || (node->has_work && now - node->asked_at < interest_time);
    if (is_wanted && (!stepping_ || node->last_step < stepping_->last_step)) stepping_ = node;
  }
  if (!stepping_) return;
  stepping_->last_step = ++steps_;
  stepping_->was_awaited = stepping_->answer.is_awaited();
  const bool lists = stepping_->was_awaited && now >= stepping_->listed_at + fresh_time;
  if (lists) stepping_->listed_at = now;
  worker_->run(
      [this, lists, now] { run_step(lists, std::chrono::floor<std::chrono::seconds>(now)); });
}

void mempool_meter::run_step(bool lists, std::chrono::seconds now) {
  try {
    if (!source_) source_ = open_();
    std::optional<storage::reader_gate::pass> pass;
    if (gate_) pass.emplace(*gate_, storage::reader_gate::reader::lasting);
    if (lists) stepping_->gauge.list(*source_, now);
    stepping_->gauge.step(*source_, now);
  } catch (const std::exception& problem) {
    failure_ = problem.what();
  }
}

void mempool_meter::finish_step(turn& current) {
  const auto node = std::exchange(stepping_, nullptr);
  const auto failure = std::exchange(failure_, {});
  const duration age = current.now() - node->listed_at;
  node->has_work = !failure && node->gauge.has_work();
  // Whoever asked during a step through an old listing waits for a new one.
  const bool is_outdated = !node->was_awaited && age >= fresh_time;
  if (failure) {
    node->answer.settle({.failure = "the store cannot be read: " + printable(*failure)},
                        current.now() + fresh_time, current);
  } else if (!is_outdated && (!node->has_work || age >= wait_max)) {
    node->answer.settle({std::make_shared<const mempool_rates>(node->gauge.rates())},
                        node->listed_at + fresh_time, current);
  }
  begin_step(current.now());
}

}  // namespace dovetail

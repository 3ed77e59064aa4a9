#include "actors/node_pruner/prune_steps.hpp"

#include "actors/node_pruner/prune_needs.hpp"
#include "messages/figures.hpp"
#include "storage/maintenance/read_back.hpp"
#include "storage/read/reader/reader.hpp"

namespace dovetail {

void prune_steps::pursue(turn& current) {
  using enum prune_plan::step;
  if (const auto step = plan_.next(current.now()); !is_busy_ && step != wait) {
    is_busy_ = true;
    if (step == survey) begin_survey(current);
    if (step == read_back) begin_reading();
    if (step == prune) begin_pruning();
  }
  prune_status now = plan_.status();
  if (now == reported_) return;
  if (!now.problem.empty() && std::exchange(logged_problem_, now.problem) != now.problem)
    current.warn("{}: prune_behind: {}", node_.name, now.problem);
  reported_ = std::move(now);
  report(current);
}

void prune_steps::report(turn& current) const {
  current.send(to::monitor, msg::prune_report{node_.id, reported_});
}

void prune_steps::refuse(std::string problem, turn& current) {
  plan_.note_problem(std::move(problem), current.now());
  is_busy_ = false;
}

void prune_steps::call(std::string request, reply_reader read, turn& current) {
  line_->submit({std::move(request), std::move(read),
                 [this](turn& then) { refuse("RPC failed: " + line_->problem(), then); }},
                current);
}

void prune_steps::check_identity(std::function<void(turn&)> then, turn& current) {
  call(
      rpc::peers_request(),
      [this, then = std::move(then)](std::string_view body, turn& later) {
        const auto lack = lack_in_peers(rpc::read_permissions(body, user_agent_for(node_)));
        lack ? refuse(*lack, later) : then(later);
      },
      current);
}

void prune_steps::begin_survey(turn& current) {
  check_identity([this](turn& then) { ask_what_is_kept(then); }, current);
}

void prune_steps::ask_what_is_kept(turn& current) {
  const auto take = [this](std::string_view body, turn& then) {
    const rpc::node_storage kept = rpc::read_storage(body);
    if (const auto lack = lack_in_storage(kept)) return refuse(*lack, then);
    plan_.note_node(kept);
    is_busy_ = false;
  };
  call(rpc::storage_request(), take, current);
}

void prune_steps::note_read_failure(const serve::read_end& end, turn& current) {
  if (end.failure->why() != read_failure::cause::broken)
    return refuse("the store could not be read in time", current);
  current.warn("{}: {}", node_.name, end.failure->what());
  plan_.give_up(
      "blocks could not be read back or synced, so the node is not pruned again in this run: see "
      "the log, and run 'dovetail verify'");
  is_busy_ = false;
}

void prune_steps::begin_reading() {
  store_->ask(
      {.time = 10min},
      [node = node_.id, after = plan_.checked(),
       last = plan_.target()](const serve::read_attempt& attempt) {
        return storage::read_back(attempt.source.connection(), node, after, last);
      },
      [this](const storage::read_back_step& step, const serve::read_end& end, turn& then) {
        if (end.failure) return note_read_failure(end, then);
        plan_.note_read(step.top, step.bytes);
        is_busy_ = false;
      });
}

void prune_steps::begin_pruning() {
  store_->submit(
      {.lane = serve::read_lane::slow, .time = 10min},
      [](const serve::read_attempt& attempt) {
        storage::sync_to_disk(attempt.source.connection());
      },
      [this](const auto& /*work*/, const serve::read_end& end, turn& then) {
        if (end.failure) return note_read_failure(end, then);
        check_identity([this](turn& later) { prune_synced(later); }, then);
      });
}

void prune_steps::prune_synced(turn& current) {
  const block_ref top = plan_.checked();
  const auto take_answer = [this](std::string_view body, turn& then) {
    if (const auto why = rpc::read_pruning(body)) return refuse("the node says: " + *why, then);
    plan_.note_pruned();
    // The node's identity was checked a moment ago, and is checked again before it next deletes.
    ask_what_is_kept(then);
  };
  const auto take_hash = [this, top, take_answer](std::string_view body, turn& then) {
    if (rpc::read_block_hash(body) == top.hash)
      return call(rpc::pruning_request(top.height), take_answer, then);
    plan_.note_read(std::nullopt, 0);
    refuse(fmt::format("the node's block {} is not the store's", with_separators(top.height)),
           then);
  };
  call(rpc::block_hash_request(top.height), take_hash, current);
}

}  // namespace dovetail

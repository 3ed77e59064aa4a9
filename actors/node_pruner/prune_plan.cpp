#include "actors/node_pruner/prune_plan.hpp"

#include "actors/scheduler/node_reach.hpp"
#include "messages/figures.hpp"

namespace dovetail {

block_height prune_plan::target() const {
  const auto from_genesis = progress_.saved.range_of(0);
  return std::min(from_genesis ? from_genesis->last : -1, progress_.tip.height - pruned_depth);
}

prune_plan::step prune_plan::next(instant now) const {
  if (has_given_up_ || !pause_.is_over(now)) return step::wait;
  if (!is_surveyed_) return step::survey;
  const bool has_work =
      checked_.hash != hash256{} && checked_.height > asked_ && checked_.height <= target();
  if (has_work && unpruned_bytes_ >= (file_bytes_ + kept_->bytes) / parts_of_disk)
    return step::prune;
  if (checked_.height < target()) return step::read_back;
  const bool is_at_tip = progress_.has_caught_up && target() == progress_.tip.height - pruned_depth;
  return has_work && is_at_tip ? step::prune : step::wait;
}

prune_status prune_plan::status() const {
  prune_status now{.problem = problem_};
  if (!kept_) return now;
  now.checked_height = std::min(checked_.height, std::max(target(), -1));
  now.pruned_height = kept_->first_kept - 1;
  now.node_bytes = kept_->bytes;
  const height_set lost = progress_.saved.missing_from({0, now.pruned_height});
  if (now.problem.empty() && !lost.empty()) {
    now.problem = fmt::format(
        "the node has already deleted block {}, which the store lacks, so it is not pruned "
        "further: add an archive node that has it",
        with_separators(lost.ranges().front().first));
  }
  return now;
}

void prune_plan::note_store(node_progress progress, std::int64_t file_bytes) {
  progress_ = std::move(progress);
  file_bytes_ = file_bytes;
}

void prune_plan::note_node(const rpc::node_storage& kept) {
  // A node that has more than before was given its blocks again.
  const bool is_new = !kept_ || kept.first_kept < kept_->first_kept;
  kept_ = kept;
  is_surveyed_ = true;
  problem_.clear();
  if (is_new) start_over();
}

void prune_plan::start_over() {
  checked_ = {std::max(-1, kept_->first_kept - 1 - disorder_max), {}};
  asked_ = 0;
  unpruned_bytes_ = 0;
}

void prune_plan::note_read(const std::optional<block_ref>& top, std::int64_t bytes) {
  if (!top) return start_over();
  // The store has changed under the read, and the news of that is on its way.
  if (top->height == checked_.height) progress_.saved.erase({top->height + 1, top->height + 1});
  checked_ = *top;
  unpruned_bytes_ += bytes;
}

void prune_plan::note_pruned() {
  asked_ = checked_.height;
  unpruned_bytes_ = 0;
  is_surveyed_ = false;
  pause_.reset();
}

void prune_plan::note_problem(std::string problem, instant now) {
  problem_ = std::move(problem);
  is_surveyed_ = false;
  pause_.begin(now);
}

void prune_plan::give_up(std::string problem) {
  problem_ = std::move(problem);
  has_given_up_ = true;
}

}  // namespace dovetail

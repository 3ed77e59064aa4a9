#include "storage/ledger_build/builder.hpp"

#include <algorithm>
#include <set>

#include "storage/ledger_build/plan.hpp"
#include "storage/read/account/account.hpp"
#include "storage/upgrade/opening/upgrade_progress.hpp"

namespace dovetail::ledger {
namespace {

constexpr std::int64_t blocks_planned_in_wait = 1000;

}  // namespace

builder::builder(const std::filesystem::path& file, const config::disk_settings& disk,
                 std::shared_ptr<storage::reader_gate> gate)
    : source_{file},
      gate_{std::move(gate)},
      scratch_{storage::ledger_folder(file, disk)},
      limits_{.file = file, .reserve_bytes = disk.reserve_bytes} {}

builder::builder(storage::database& connection, std::filesystem::path scratch,
                 const build_limits& limits)
    : source_{connection}, scratch_{std::move(scratch)}, limits_{limits} {}

bool builder::works_on_disk(const segment& target) const {
  return !scratch_.empty() && !limits_.is_small(target);
}

std::filesystem::path builder::folder_of(const segment& target) const {
  return works_on_disk(target) ? scratch_ / std::to_string(target.id) : std::filesystem::path{};
}

bool builder::serves(job_kind kind, const segment& target, chain& candidate) {
  const query::stored_node& node = candidate.view.node();
  if (!node.standing.followed) return false;
  if (kind == job_kind::unmined) return !candidate.settled.empty();
  return target.first_token_height == node.first_token_height.value_or(never) &&
         (kind == job_kind::merge || target.last > top_of(candidate.settled)) &&
         covers(source_.connection(), node.chain, target);
}

bool builder::has_job(job_kind kind, chain& candidate) {
  return std::ranges::any_of(jobs_, [&](const running& each) {
    return each.kind == kind && serves(kind, each.work->target(), candidate);
  });
}

void builder::review_jobs() {
  for (running& each : jobs_) {
    const auto found = std::ranges::find_if(chains_, [&](chain& candidate) {
      return serves(each.kind, each.work->target(), candidate);
    });
    each.node = found == chains_.end() ? nullptr : &*found;
  }
  if (std::erase_if(jobs_, [](const running& each) { return each.node == nullptr; }) > 0)
    scratch_is_tidy_ = false;
}

void builder::start(job_kind kind, segment target, stack basis, chain& node) {
  running started{kind, nullptr, &node, target.id != 0};
  if (target.id == 0) {
    target.id = stored_.empty() ? 1 : stored_.back().id + 1;
    for (const running& other : jobs_) target.id = std::max(target.id, other.work->target().id + 1);
  }
  if (kind == job_kind::merge) {
    started.work = make_merge(target, std::move(basis), limits_);
  } else if (kind == job_kind::unmined) {
    started.work = make_unmined_listing(target, std::move(basis), limits_);
  } else {
    // Hours of work would be lost if the room ran out at the end.
    std::error_code absent;
    if (target.first == 0 && works_on_disk(target) && !exists(folder_of(target), absent))
      storage::require_room(scratch_.parent_path(), limits_.room_for(target),
                            limits_.reserve_bytes);
    try {
      started.work = make_pass(target, basis, {folder_of(target)}, limits_);
    } catch (const scratch_lost&) {
      std::filesystem::remove_all(folder_of(target));
      started.work = make_pass(target, basis, {folder_of(target)}, limits_);
    }
  }
  jobs_.push_back(std::move(started));
}

void builder::resume_jobs() {
  for (const segment& target : segments_) {
    const auto is_its_job = [&](const running& each) {
      return each.work->target().id == target.id;
    };
    if (target.state != segment_state::building || std::ranges::any_of(jobs_, is_its_job)) continue;
    const block_height rule = target.first_token_height;
    auto basis = stack_between(segments_, rule, target.previous_hash, target.last_hash);
    const job_kind kind = basis ? job_kind::merge : job_kind::pass;
    if (!basis) basis = stack_between(segments_, rule, {}, target.previous_hash);
    const auto served = std::ranges::find_if(
        chains_, [&](chain& candidate) { return serves(kind, target, candidate); });
    if (basis && served != chains_.end()) start(kind, target, std::move(*basis), *served);
  }
}

bool builder::is_ready(const query::stored_node& node, time now) {
  const block_height top = unbroken_top(node.chain);
  auto& [known_top, since] = tops_.try_emplace(node.id, top, now).first->second;
  if (std::exchange(known_top, top) != top) since = now;
  return (top == node.chain.tip.height && !node.standing.behind) || now - since >= chain_patience;
}

bool builder::stands_within_another(chain& lower) {
  const query::stored_node& node = lower.view.node();
  return std::ranges::any_of(chains_, [&](chain& other) {
    const query::stored_node& higher = other.view.node();
    if (!higher.standing.followed || higher.first_token_height != node.first_token_height)
      return false;
    const auto reaches_past = [&](const running& each) {
      const segment& target = each.work->target();
      return each.node == &other && target.first == 0 && target.last > node.chain.tip.height;
    };
    return ((!other.served.empty() && other.served.front().last > node.chain.tip.height) ||
            std::ranges::any_of(jobs_, reaches_past)) &&
           source_.header_hash(higher.id, node.chain.tip.height) == node.chain.tip.hash;
  });
}

void builder::plan_blocks(chain& next, time now, pace speed) {
  if (!is_ready(next.view.node(), now) && speed == pace::patient) return;
  const auto is_large_pass = [&](job_kind kind, const segment& target) {
    return kind == job_kind::pass && target.first == 0 && works_on_disk(target);
  };
  const bool one_runs = std::ranges::any_of(
      jobs_, [&](const running& each) { return is_large_pass(each.kind, each.work->target()); });
  // Sizing up a whole chain is too slow to do at every step of the wait.
  const bool must_wait = one_runs && unbroken_top(next.view.node().chain) - top_of(next.settled) >
                                         blocks_planned_in_wait;
  std::vector<query::stored_node> others;
  for (const chain& each : chains_) {
    const query::stored_node& other = each.view.node();
    // One that is left without a ledger has no use for a boundary.
    const bool is_left_out = each.served.empty() && !next.settled.empty();
    if (&each != &next && other.standing.followed && !is_left_out) others.push_back(other);
  }
  const span_rule spans{next.view, others};
  if (!must_wait && !has_job(job_kind::pass, next)) {
    const auto target = plan_pass(next.view, next.settled, spans, limits_);
    if (target && !(one_runs && is_large_pass(job_kind::pass, *target)))
      start(job_kind::pass, *target, target->first > 0 ? next.settled : stack{}, next);
  }
  if (has_job(job_kind::merge, next)) return;
  if (const auto parts = plan_merge(next.settled, spans))
    start(job_kind::merge, joined(*parts), *parts, next);
}

void builder::plan_unmined(chain& next, time now) {
  // Until the chain is whole, the sources of most inputs are not stored.
  if (next.settled.empty() || top_of(next.settled) < next.view.node().chain.tip.height ||
      has_job(job_kind::unmined, next)) {
    return;
  }
  stack earlier = mempool_stack(segments_);
  segment target{.kind = segment_kind::mempool, .first = top_of(earlier) + 1};
  std::int64_t size = 0;
  source_.scan({query::first_mempool_id + target.first}, query::direction::forwards,
               [&](query::transaction_id id, byte_view raw) {
                 target.last = id - query::first_mempool_id;
                 ++target.transactions;
                 return (size += std::ssize(raw)) < limits_.small_pass_bytes;
               });
  if (target.transactions == 0) return;
  if (!unmined_since_) unmined_since_ = now;
  if (target.transactions < limits_.unmined_batch && size < limits_.small_pass_bytes &&
      now - *unmined_since_ < unmined_patience)
    return;
  unmined_since_.reset();
  start(job_kind::unmined, target, std::move(earlier), next);
}

std::vector<segment> builder::unused_segments() const {
  std::set<std::int64_t> used;
  const auto keep = [&](const stack& segments) {
    for (const segment& each : segments) used.insert(each.id);
  };
  for (const chain& each : chains_) {
    keep(each.settled);
    if (top_of(each.served) > top_of(each.settled)) keep(each.served);
  }
  if (!used.empty()) keep(mempool_stack(segments_));
  for (const running& each : jobs_) {
    used.insert(each.work->target().id);
    keep(each.work->basis());
  }
  std::vector<segment> unused = stored_;
  std::erase_if(unused, [&](const segment& each) { return used.contains(each.id); });
  return unused;
}

void builder::tidy_scratch() {
  if (scratch_.empty() || std::exchange(scratch_is_tidy_, true)) return;
  std::error_code absent;
  for (const auto& folder : std::filesystem::directory_iterator{scratch_, absent}) {
    const auto is_its_job = [&](const running& each) {
      return each.kind == job_kind::pass && folder_of(each.work->target()) == folder.path();
    };
    if (std::ranges::none_of(jobs_, is_its_job)) std::filesystem::remove_all(folder.path());
  }
  if (!absent && std::filesystem::is_empty(scratch_)) std::filesystem::remove(scratch_);
}

void builder::require_room(std::int64_t bytes) {
  if (!scratch_.empty())
    storage::require_room(source_.connection().name(), bytes, limits_.reserve_bytes);
}

change builder::advance(running& chosen) {
  require_room(0);
  const segment target = chosen.work->target();
  const bool on_disk = chosen.kind == job_kind::pass && works_on_disk(target);
  // Its row is how a restart finds the folder.
  if (on_disk && !std::exchange(chosen.is_stored, true)) return {.written = target};
  change made;
  bool has_ended = true;
  try {
    made = chosen.work->step(chosen.node->view);
    has_ended = made.written && made.written->state == segment_state::complete;
  } catch (const scratch_lost&) {
    chosen.work.reset();
    std::filesystem::remove_all(folder_of(target));
  }
  // Each row is written twice: to the log, and then to the file.
  if (!made.empty()) require_room(2 * made.size_bytes());
  if (has_ended) {
    jobs_.erase(jobs_.begin() + (&chosen - jobs_.data()));
    scratch_is_tidy_ &= !on_disk;
  }
  return made;
}

builder::result builder::step(time now, pace speed) {
  try {
    return plan_and_advance(now, speed);
  } catch (const storage::error& problem) {
    if (problem.kind() != storage::fault::disk_full) throw;
    jobs_.clear();
    std::error_code ignored;
    std::filesystem::remove_all(scratch_, ignored);
    throw;
  }
}

builder::result builder::plan_and_advance(time now, pace speed) {
  std::optional<storage::reader_gate::pass> pass;
  if (gate_) pass.emplace(*gate_, storage::reader_gate::reader::lasting);
  const query::reader::snapshot current{source_};
  stored_ = read_segments(source_.connection());
  segments_ = stored_;
  std::erase_if(segments_, [](const segment& each) { return !each.counts_outputs; });
  chains_.clear();
  result done;
  for (const query::stored_node& node : source_.nodes()) {
    stack settled = query::ledger_of(source_, node, segments_);
    stack served =
        segments_.size() < stored_.size() ? query::ledger_of(source_, node, stored_) : settled;
    done.status.nodes.push_back({node.id, static_cast<block_height>(top_of(served))});
    chains_.push_back({{source_, node}, std::move(served), std::move(settled)});
  }
  review_jobs();
  resume_jobs();
  tidy_scratch();
  const bool is_upgraded = storage::upgrade_progress(source_.connection()).finished();
  bool is_behind = false;
  for (chain& each : chains_) {
    if (!each.view.node().standing.followed) continue;
    if (each.served.empty() && stands_within_another(each)) continue;
    if (is_upgraded) plan_blocks(each, now, speed);
    plan_unmined(each, now);
    is_behind |= top_of(each.settled) < unbroken_top(each.view.node().chain);
  }

  const std::vector<segment> unused = unused_segments();
  const auto size_of = [](const running& each) { return each.work->target().transactions; };
  const auto is_of_blocks = [](const running& each) { return each.kind != job_kind::unmined; };
  done.has_more = !jobs_.empty() || !unused.empty();
  done.is_settled = !is_behind && unused.empty() && std::ranges::none_of(jobs_, is_of_blocks);
  if (!jobs_.empty()) {
    const job& largest = *std::ranges::max_element(jobs_, {}, size_of)->work;
    done.status.work.doing = largest.doing();
    done.status.work.percent = static_cast<std::int32_t>(100 * largest.share_done());
    done.made = advance(*std::ranges::min_element(jobs_, {}, size_of));
  }
  done.made.dropped.insert(done.made.dropped.end(), unused.begin(), unused.end());
  return done;
}

void builder::finish(const std::function<void(const result&)>& save) {
  for (result done = step({}, pace::hurried); done.has_more; done = step({}, pace::hurried))
    save(done);
}

}  // namespace dovetail::ledger

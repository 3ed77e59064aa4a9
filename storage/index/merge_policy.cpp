#include "storage/index/merge_policy.hpp"

#include <algorithm>
#include <map>

namespace dovetail::storage {
namespace {

using run_list = std::vector<index_run>;

std::int64_t total_entries(const run_list& runs) {
  std::int64_t total = 0;
  for (const index_run& run : runs) total += run.entry_count;
  return total;
}

// `idle` is sorted by size in all of these.

run_list of_similar_size(const run_list& idle, std::size_t count) {
  for (std::size_t end = count; end <= idle.size(); ++end) {
    const std::int64_t limit = idle[end - count].entry_count * std::max<std::int64_t>(count / 2, 2);
    if (idle[end - 1].entry_count > limit) continue;
    // Smaller runs come along at little cost.
    return {idle.begin(), idle.begin() + end};
  }
  return {};
}

run_list too_close_in_size(const run_list& idle) {
  std::size_t end = 0;
  std::int64_t smaller = 0;
  for (std::size_t at = 0; at < idle.size(); smaller += idle[at++].entry_count) {
    if (at > 0 && idle[at].entry_count <= 2 * smaller) end = at + 1;
  }
  return {idle.begin(), idle.begin() + end};
}

run_list half_deleted(const run_list& idle) {
  const auto found = std::ranges::find_if(
      idle, [](const index_run& run) { return 2 * run.deleted_since > run.last - run.first; });
  return found == idle.end() ? run_list{} : run_list{*found};
}

}  // namespace

std::optional<merge_choice> choose_merge(std::vector<index_run> runs, int merge_runs,
                                         store_traffic traffic) {
  const bool quiet = traffic == store_traffic::quiet;
  const bool in_debt = runs.size() > runs_max(merge_runs);
  std::map<std::int64_t, run_list> under_way;
  for (const index_run& run : runs) {
    if (run.merging_into != 0) under_way[run.merging_into].push_back(run);
  }
  std::erase_if(runs, [&](const index_run& run) {
    return run.merging_into != 0 || under_way.contains(run.id);
  });
  std::ranges::stable_sort(runs, {}, &index_run::entry_count);

  run_list fresh = of_similar_size(runs, merge_runs);
  if (fresh.empty() && (quiet || (in_debt && under_way.empty()))) fresh = too_close_in_size(runs);
  if (fresh.empty()) fresh = half_deleted(runs);
  // Only a store that has had no upkeep at all gets this far behind.
  fresh.resize(std::min(fresh.size(), runs_max(merge_runs)));

  std::optional<merge_choice> best;
  for (auto& [output, inputs] : under_way) {
    if (!best || total_entries(inputs) < total_entries(best->inputs))
      best = {std::move(inputs), output};
  }
  if (!fresh.empty() && (!best || 2 * total_entries(fresh) < total_entries(best->inputs))) {
    best = {std::move(fresh), 0};
  }
  return best;
}

}  // namespace dovetail::storage

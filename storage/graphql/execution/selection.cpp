#include "storage/graphql/execution/selection.hpp"

#include "storage/graphql/execution/rows.hpp"
#include "storage/graphql/model/statistics.hpp"

namespace dovetail::graphql {
namespace {

/// The key's function over the rows of its last relation.
cell sort_total(row_store& store, const sort_key& key, const std::vector<cell>& keys) {
  std::int64_t count = 0;
  statistics gathered;
  find_related(store, *key.path.back(), keys, [&](const row& related) {
    ++count;
    if (key.subject != nullptr) gathered.add(key.subject->value(store, related));
    return true;
  });
  return key.subject != nullptr ? gathered.result(key.function) : count;
}

cell sort_value(row_store& store, const sort_key& key, const row& from, std::size_t step = 0) {
  if (step == key.path.size()) return key.subject->value(store, from);
  const auto keys = relation_keys(store, *key.path[step]->link, from);
  // The memo goes by the step's own address, since two sort keys may share the filter that it
  // points to.
  return store.memo().answer(&key.path[step], keys, [&](bool /*to_keep*/) {
    if (step + 1 == key.path.size() && !key.function.empty()) return sort_total(store, key, keys);
    cell value;
    find_related(store, *key.path[step], keys, [&](const row& related) {
      value = sort_value(store, key, related, step + 1);
      return false;
    });
    return value;
  });
}

/// Keeps the first `wanted` rows in sort order, holding little more than twice as many. The costly
/// part of the filter waits until a row is about to be among them.
class leading_rows {
public:
  leading_rows(row_store& store, const listing& list, std::size_t wanted)
      : store_{store}, list_{list}, wanted_{wanted}, memory_{store} {
    filter_first_ = list.route.sorted || std::ranges::any_of(list.order, [](const sort_key& key) {
                      return !key.path.empty() || key.subject->role != column_role::stored;
                    });
  }

  /// Returns whether any later candidate could matter.
  bool offer(const row& candidate) {
    if (filter_first_ ? !passes(store_, *list_.where, list_.route, candidate)
                      : !may_pass(candidate))
      return true;
    ranked_row next{candidate, {}, filter_first_};
    for (const auto& key : list_.order) next.keys.push_back(sort_value(store_, key, candidate));

    if (list_.route.sorted && ranked_.size() >= wanted_ && next.keys[0] != ranked_.back().keys[0]) {
      settle();
      if (settled_ == wanted_) return false;
    }
    if (settled_ == wanted_ && !before(next, ranked_[settled_ - 1])) return true;
    count(ranked_.emplace_back(std::move(next)));
    if (ranked_.size() >= 2 * settled_ + batch) settle();
    return true;
  }

  /// Whether the rows offered so far fill the list. Finding out takes a pass over it, so after
  /// each "no" this waits for more rows than before.
  bool is_full() {
    if (settled_ < wanted_ && ranked_.size() >= wanted_ && ranked_.size() > settled_ + patience_) {
      settle();
      patience_ = std::min(2 * patience_ + 1, batch);
    }
    return settled_ == wanted_;
  }

  void finish(std::size_t offset, const std::function<void(const row&)>& visit) {
    settle();
    for (auto i = offset; i < ranked_.size(); ++i) visit(ranked_[i].value);
  }

private:
  static constexpr std::size_t batch = 2048;

  struct ranked_row {
    row value;
    std::vector<cell> keys;
    bool passed = false;
  };

  bool may_pass(const row& candidate) {
    const auto cheap_pass = [&](const shared_filter& part) {
      return part->costly || passes(store_, *part, candidate);
    };
    return list_.where->kind == filter::form::all
               ? std::ranges::all_of(list_.where->parts, cheap_pass)
               : cheap_pass(list_.where);
  }

  bool before(const ranked_row& left, const ranked_row& right) const {
    for (std::size_t i = 0; i < left.keys.size(); ++i) {
      const auto& first = left.keys[i];
      const auto& second = right.keys[i];
      if (first == second) continue;
      if (is_null(first) || is_null(second)) return is_null(first) == list_.order[i].nulls_first;
      return (first < second) != list_.order[i].descending;
    }
    return false;
  }

  bool repeats(const ranked_row& left, const ranked_row& right) const {
    const auto keys = list_.distinct_keys;
    return keys > 0 &&
           std::ranges::equal(std::span{left.keys}.first(keys), std::span{right.keys}.first(keys));
  }

  void count(const ranked_row& held) {
    memory_.add(held.keys);
    if (held.value.cells) memory_.add(*held.value.cells);
  }

  void settle() {
    const auto order = [this](const ranked_row& left, const ranked_row& right) {
      return before(left, right);
    };
    const auto fresh = ranked_.begin() + static_cast<std::ptrdiff_t>(settled_);
    std::stable_sort(fresh, ranked_.end(), order);
    std::inplace_merge(ranked_.begin(), fresh, ranked_.end(), order);
    std::vector<ranked_row> kept;
    memory_.clear();
    for (auto& each : ranked_) {
      if (kept.size() == wanted_) break;
      if (!kept.empty() && repeats(kept.back(), each)) continue;
      each.passed = each.passed || passes(store_, *list_.where, list_.route, each.value);
      if (each.passed) count(kept.emplace_back(std::move(each)));
    }
    ranked_ = std::move(kept);
    settled_ = ranked_.size();
  }

  row_store& store_;
  const listing& list_;
  std::size_t wanted_;
  bool filter_first_ = false;
  /// The first `settled_` are sorted, distinct and pass the filter.
  std::vector<ranked_row> ranked_;
  std::size_t settled_ = 0;
  std::size_t patience_ = 0;
  held_memory memory_;
};

}  // namespace

void select_rows(row_store& store, const listing& wanted, const std::vector<cell>& known,
                 std::int64_t rows_max, const std::function<void(const row&)>& visit) {
  const auto limit = std::min(wanted.limit.value_or(rows_max), rows_max);
  if (limit == 0) return;
  const row_store::scoped in_scope{store, wanted.scope};
  const auto end = limit == no_row_cap ? limit : wanted.offset + limit;
  const bool in_order =
      wanted.route.sorted && wanted.order.size() == 1 && wanted.distinct_keys == 0;
  if (wanted.order.empty() || in_order) {
    std::int64_t passed = 0;
    find_candidates(store, wanted.route, known, [&](const row& candidate) {
      if (passes(store, *wanted.where, wanted.route, candidate) && ++passed > wanted.offset)
        visit(candidate);
      return passed < end;
    });
    return;
  }
  leading_rows leading{store, wanted, static_cast<std::size_t>(end)};
  const auto offer = [&](const row& candidate) { return leading.offer(candidate); };
  if (wanted.route.stages) {
    find_in_stages(store, *wanted.route.stages,
                   {offer, [&] { return leading.is_full(); }, wanted.order.size() > 1});
  } else {
    find_candidates(store, wanted.route, known, offer);
  }
  leading.finish(static_cast<std::size_t>(wanted.offset), visit);
}

}  // namespace dovetail::graphql

#include "storage/sql/percentile.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "messages/figures.hpp"
#include "storage/sql/planner.hpp"

namespace dovetail::query {
namespace {

/// The values of one group or window.
class sample {
public:
  /// It holds every integer of 64 bits exactly.
  using number = long double;
  static constexpr std::int64_t values_max = 50'000'000;

  void add(number value, double percent) {
    if (percent_.value_or(percent) != percent) {
      throw bad_question{"the second argument must be the same in every row"};
    }
    if (std::ssize(values_) == values_max) {
      throw bad_question{fmt::format("a group has over {} values", with_separators(values_max))};
    }
    percent_ = percent;
    values_.insert(is_sorted_ ? std::ranges::upper_bound(values_, value) : values_.end(), value);
  }

  void remove(number value) {
    sort();
    values_.erase(std::ranges::lower_bound(values_, value));
  }

  /// Between two values it goes in a straight line.
  std::optional<number> result() {
    if (values_.empty()) return {};
    sort();
    const number rank = *percent_ * static_cast<number>(values_.size() - 1) / 100;
    const auto below = static_cast<std::size_t>(rank);
    const number past = rank - static_cast<number>(below);
    if (past == 0 || values_[below] == values_[below + 1]) return values_[below];
    return values_[below] + past * (values_[below + 1] - values_[below]);
  }

  bool has_reals = false;

private:
  /// A window is asked again after each row, so from then on the values are kept in order.
  void sort() {
    if (!std::exchange(is_sorted_, true)) std::ranges::sort(values_);
  }

  std::deque<number> values_;
  bool is_sorted_ = false;
  std::optional<double> percent_;
};

bool is_numeric(sqlite3_value* value) {
  return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

/// Null if no row has come and `creates` is false.
sample** sample_of(sqlite3_context* context, bool creates) {
  return static_cast<sample**>(sqlite3_aggregate_context(context, creates ? sizeof(void*) : 0));
}

template <bool Adds>
void change_sample(sqlite3_context* context, int count, sqlite3_value** given) {
  try {
    const double percent = count > 1 ? sqlite3_value_double(given[1]) : 50;
    if (count > 1 && (!is_numeric(given[1]) || percent < 0 || percent > 100)) {
      throw bad_question{"the second argument is a number from 0 to 100"};
    }
    if (sqlite3_value_type(given[0]) == SQLITE_NULL) return;
    if (!is_numeric(given[0])) throw bad_question{"it takes only numbers"};
    sample** kept = sample_of(context, true);
    if (kept == nullptr) throw std::bad_alloc{};
    if (*kept == nullptr) *kept = new sample;
    const bool is_real = sqlite3_value_type(given[0]) == SQLITE_FLOAT;
    const sample::number value = is_real
                                     ? sample::number{sqlite3_value_double(given[0])}
                                     : static_cast<sample::number>(sqlite3_value_int64(given[0]));
    (*kept)->has_reals |= is_real;
    Adds ? (*kept)->add(value, percent) : (*kept)->remove(value);
  } catch (const std::exception& problem) {
    const auto text = fmt::format("{}: {}", count > 1 ? "percentile" : "median", problem.what());
    sqlite3_result_error(context, text.c_str(), -1);
  }
}

void give_percentile(sqlite3_context* context) {
  sample** kept = sample_of(context, false);
  const auto found = kept != nullptr && *kept != nullptr ? (*kept)->result() : std::nullopt;
  if (!found) return;
  if (!(*kept)->has_reals && *found == std::floor(*found)) {
    return sql_result{context}.set(static_cast<std::int64_t>(*found));
  }
  sqlite3_result_double(context, static_cast<double>(*found));
}

void end_sample(sqlite3_context* context) {
  give_percentile(context);
  if (sample** kept = sample_of(context, false)) delete *kept;
}

}  // namespace

int install_percentiles(sqlite3* connection) {
  const auto install = [&](const char* name, int arguments) {
    return sqlite3_create_window_function(
        connection, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
        change_sample<true>, end_sample, give_percentile, change_sample<false>, nullptr);
  };
  const int code = install("median", 1);
  return code != SQLITE_OK ? code : install("percentile", 2);
}

}  // namespace dovetail::query

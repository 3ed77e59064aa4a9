#pragma once

#include "storage/graphql/model/model.hpp"

namespace dovetail::graphql {

/// The aggregate functions that take a column.
inline constexpr std::array<std::string_view, 10> aggregate_functions{
    "sum",        "min",         "max",     "avg",      "stddev",
    "stddev_pop", "stddev_samp", "var_pop", "var_samp", "variance"};

/// The type of a function's result; nothing if it does not apply to the column.
std::optional<scalar> aggregate_type(std::string_view function, const column& over);

/// All that the aggregate functions need to know of one column. Nulls are left out.
class statistics {
public:
  void add(const cell& value);
  cell result(std::string_view function) const;

private:
  std::int64_t count_ = 0;
  cell min_;
  cell max_;
  query::amount_sum sum_;
  /// Welford's running mean and sum of squared deviations.
  double mean_ = 0;
  double squares_ = 0;
};

}  // namespace dovetail::graphql

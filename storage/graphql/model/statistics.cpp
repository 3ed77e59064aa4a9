#include "storage/graphql/model/statistics.hpp"

#include <cmath>

namespace dovetail::graphql {

std::optional<scalar> aggregate_type(std::string_view function, const column& over) {
  if (over.role != column_role::stored) return {};
  if (function == "min" || function == "max") {
    const bool has_order = over.type != scalar::boolean && over.type != scalar::bytea;
    return has_order ? std::optional{over.type} : std::nullopt;
  }
  if (!is_number(over.type)) return {};
  return function == "sum" ? scalar::bigint : scalar::floating;
}

void statistics::add(const cell& value) {
  if (is_null(value)) return;
  if (++count_ == 1 || value < min_) min_ = value;
  if (max_ < value) max_ = value;
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    sum_ += *number;
    const double deviation = static_cast<double>(*number) - mean_;
    mean_ += deviation / static_cast<double>(count_);
    squares_ += deviation * (static_cast<double>(*number) - mean_);
  }
}

cell statistics::result(std::string_view function) const {
  if (count_ == 0) return {};
  if (function == "min") return min_;
  if (function == "max") return max_;
  if (function == "sum") return to_cell(sum_);
  if (function == "avg") return static_cast<double>(sum_.value) / static_cast<double>(count_);
  const auto divisor = function.ends_with("_pop") ? count_ : count_ - 1;
  if (divisor == 0) return {};
  const double variance = squares_ / static_cast<double>(divisor);
  return function.starts_with("stddev") ? std::sqrt(variance) : variance;
}

}  // namespace dovetail::graphql

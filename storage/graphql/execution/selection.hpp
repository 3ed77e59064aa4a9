#pragma once

#include "storage/graphql/execution/plan.hpp"

namespace dovetail::graphql {

inline constexpr std::int64_t no_row_cap = std::numeric_limits<std::int64_t>::max();

/// Visits the rows of a listing, filtered, sorted and paged, and no more than `rows_max`.
void select_rows(row_store& store, const listing& wanted, const std::vector<cell>& known,
                 std::int64_t rows_max, const std::function<void(const row&)>& visit);

}  // namespace dovetail::graphql

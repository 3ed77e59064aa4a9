#include "storage/sql/exact_sum.hpp"

#include <fmt/format.h>

#include <cstring>

#include "storage/read/account/amount_sum.hpp"
#include "storage/sql/planner.hpp"

namespace dovetail::query {
namespace {

struct running_sum {
  amount_sum total;
  std::int64_t terms = 0;
};

// SQLite aligns an aggregate's memory to only 8 bytes, so the sum is copied in and out.
running_sum sum_in(const void* memory) {
  running_sum sum;
  if (memory != nullptr) std::memcpy(&sum, memory, sizeof sum);
  return sum;
}

/// Text counts too, so that sums can be summed.
std::optional<amount_sum::wide> term_of(sqlite3_value* value) {
  constexpr std::size_t digits_max = 38;
  if (sqlite3_value_type(value) == SQLITE_INTEGER) return sqlite3_value_int64(value);
  if (sqlite3_value_type(value) != SQLITE_TEXT) return std::nullopt;
  const std::string_view text = text_of(value);
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.size() > digits_max ||
      digits.find_first_not_of("0123456789") != digits.npos) {
    return std::nullopt;
  }
  amount_sum::wide term = 0;
  for (const char digit : digits) term = 10 * term + (digit - '0');
  return text.starts_with('-') ? -term : term;
}

/// `Sign` is -1 for a row that leaves a window.
template <int Sign>
void add_term(sqlite3_context* context, int /*count*/, sqlite3_value** values) {
  if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
  const auto term = term_of(values[0]);
  if (!term) return sqlite3_result_error(context, "exact_sum: it takes only whole numbers", -1);
  void* memory = sqlite3_aggregate_context(context, sizeof(running_sum));
  if (memory == nullptr) return sqlite3_result_error(context, "out of memory", -1);
  running_sum sum = sum_in(memory);
  if (__builtin_add_overflow(sum.total.value, Sign * *term, &sum.total.value))
    return sqlite3_result_error(context, "exact_sum: the sum has over 38 digits", -1);
  sum.terms += Sign;
  std::memcpy(memory, &sum, sizeof sum);
}

void give_sum(sqlite3_context* context) {
  const running_sum sum = sum_in(sqlite3_aggregate_context(context, 0));
  if (sum.terms == 0) return;
  if (const auto narrow = sum.total.narrow()) return sql_result{context}.set(*narrow);
  sql_result{context}.set(std::string_view{fmt::format("{}", sum.total.value)});
}

}  // namespace

int install_exact_sum(sqlite3* connection) {
  return sqlite3_create_window_function(connection, "exact_sum", 1,
                                        SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, add_term<1>,
                                        give_sum, give_sum, add_term<-1>, nullptr);
}

}  // namespace dovetail::query

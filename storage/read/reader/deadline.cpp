#include "storage/read/reader/deadline.hpp"

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::query {

interrupter::interrupter(reader& source, const deadline& limit) : source_{source}, limit_{limit} {
  constexpr int steps_between_checks = 1000;
  sqlite3_progress_handler(
      source_.connection().handle(), steps_between_checks,
      [](void* checked) { return static_cast<deadline*>(checked)->passed() ? 1 : 0; }, &limit_);
}

interrupter::~interrupter() {
  sqlite3_progress_handler(source_.connection().handle(), 0, nullptr, nullptr);
}

}  // namespace dovetail::query

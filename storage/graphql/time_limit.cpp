#include "storage/graphql/time_limit.hpp"

#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::graphql {
namespace {

class interrupter {
public:
  interrupter(sqlite3* connection, const deadline& limit) : connection_{connection}, limit_{limit} {
    constexpr int steps_between_checks = 1000;
    sqlite3_progress_handler(
        connection_, steps_between_checks,
        [](void* checked) { return static_cast<deadline*>(checked)->passed() ? 1 : 0; }, &limit_);
  }
  interrupter(const interrupter&) = delete;
  ~interrupter() { sqlite3_progress_handler(connection_, 0, nullptr, nullptr); }

private:
  sqlite3* connection_;
  deadline limit_;
};

}  // namespace

error out_of_time() {
  return {code::time_limit_exceeded,
          "the query ran out of time: narrow it by a hash, script, category or height"};
}

void read_within(query::reader& source, const deadline& limit, const std::function<void()>& read) {
  try {
    const interrupter watching{source.connection().handle(), limit};
    read();
  } catch (const storage::error& failure) {
    if (failure.kind() == storage::fault::interrupted) throw out_of_time();
    throw error{code::unexpected, failure.what()};
  }
}

}  // namespace dovetail::graphql

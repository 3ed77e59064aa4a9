#include "storage/graphql/time_limit.hpp"

#include "storage/core/error.hpp"

namespace dovetail::graphql {
error out_of_time() {
  return {code::time_limit_exceeded,
          "the query ran out of time: narrow it by a hash, script, category or height"};
}

void read_within(query::reader& source, const query::deadline& limit,
                 const std::function<void()>& read) {
  try {
    const query::interrupter watching{source, limit};
    read();
  } catch (const storage::error& failure) {
    if (failure.kind() == storage::fault::interrupted) throw out_of_time();
    throw error{code::unexpected, failure.what()};
  }
}

}  // namespace dovetail::graphql

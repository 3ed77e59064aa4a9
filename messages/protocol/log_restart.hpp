#pragma once

// SQLite starts its log again only at a moment when no reader needs it. Queries that overlap would
// never leave one, so the writer asks the read pool for it.

#include "messages/describe.hpp"

namespace dovetail::msg {

/// Start no query, and answer `readers_held` once no connection holds a snapshot.
struct hold_readers {
  std::int64_t round = 0;
  /// The log cannot wait for running queries to finish.
  bool urgent = false;
};
DOVETAIL_FIELDS(hold_readers, round, urgent)

struct readers_held {
  std::int64_t round = 0;
};
DOVETAIL_FIELDS(readers_held, round)

struct release_readers {};
DOVETAIL_FIELDS(release_readers)

}  // namespace dovetail::msg

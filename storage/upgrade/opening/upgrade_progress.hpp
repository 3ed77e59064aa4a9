#pragma once

#include <cstdint>

namespace dovetail::storage {

class database;

/// In transactions, with index entries counted at their share of the work.
struct upgrade_count {
  std::int64_t done = 0;
  /// 0 in a file that never needed the work.
  std::int64_t total = 0;

  bool finished() const { return done == total; }
};

/// How far the rows that format 1 wrote have been rewritten. It reads two small tables, in a file
/// of any format.
upgrade_count upgrade_progress(database& connection);

}  // namespace dovetail::storage

#pragma once

#include "storage/ledger/directory.hpp"
#include "storage/ledger_build/disk_sorter.hpp"
#include "storage/ledger_build/work_records.hpp"

namespace dovetail::ledger {

/// Counts the outputs under each key, in rising order: those of a pass, and those below it.
/// Use it within one snapshot.
class key_census {
public:
  key_census(storage::database& connection, const stack& below, sorted_stream<key_count>& keys)
      : keys_{keys} {
    for (const segment& each : below) below_.emplace_back(connection, each);
  }

  struct count {
    /// Every output, however many.
    std::int64_t in_pass = 0;
    int below = 0;

    int to_list() const { return static_cast<int>(std::min<std::int64_t>(in_pass, busy_outputs)); }
    bool is_busy() const { return in_pass + below >= busy_outputs; }
    bool lacks_earlier_history() const { return is_busy() && below > 0 && below < busy_outputs; }
  };

  /// The lowest key of the pass that has not been taken.
  std::optional<key> next() {
    const key_count* lowest = keys_.peek();
    return lowest != nullptr ? std::optional{lowest->listed()} : std::nullopt;
  }

  /// `wanted` is no higher than `next()`. This counts only the outputs of the pass.
  count take(key wanted) {
    count found;
    for (; next() == wanted; keys_.pop())
      found.in_pass += static_cast<std::int64_t>(keys_.peek()->count());
    return found;
  }

  /// The same with those below it, which costs a look-up in each lower segment.
  count take_with_below(key wanted) {
    count found = take(wanted);
    for (directory_reader& directory : below_) {
      if (found.below >= busy_outputs) break;
      if (const listing* listed = directory.find(wanted)) found.below += listed->outputs;
    }
    return found;
  }

private:
  sorted_stream<key_count>& keys_;
  std::vector<directory_reader> below_;
};

}  // namespace dovetail::ledger

#pragma once

#include <list>
#include <unordered_map>

#include "storage/read/reader/records.hpp"

namespace dovetail::query {

/// The wide transactions that one snapshot has read lately. A join or a relation comes back to a
/// transaction for each of its rows, and would otherwise read, parse and hash it each time.
class wide_copies {
public:
  static constexpr std::size_t bytes_max = 32'000'000;
  /// So many are kept whatever their size, since a row joins a few.
  static constexpr std::size_t copies_min = 4;

  struct entry {
    transaction_copy copy;
    /// Once it has been worked out; it may still be unknown.
    std::optional<std::optional<std::int64_t>> fee;
  };

  /// Null if it is not kept. Valid until the next `add`.
  entry* find(transaction_id id);
  /// Ignores one that is not wide.
  void add(const transaction_copy& copy);

private:
  /// The one used last comes first.
  std::list<entry> entries_;
  std::unordered_map<transaction_id, std::list<entry>::iterator> places_;
  std::size_t bytes_ = 0;
};

}  // namespace dovetail::query

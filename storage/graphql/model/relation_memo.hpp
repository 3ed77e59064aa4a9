#pragma once

#include <map>

#include "storage/graphql/model/cell.hpp"

namespace dovetail::graphql {

/// Remembers what was found out about the rows of a relation, where that took long. Each row of a
/// wide transaction may lead back to the transaction, and ask the same of all its rows.
class relation_memo {
public:
  /// The result of `find` for the rows that `keys` lead to. `question` is the address of whatever
  /// says what is asked. Most are asked once, so a result is kept only the second time, which
  /// `find` is told.
  cell answer(const void* question, const std::vector<cell>& keys,
              const std::function<cell(bool to_keep)>& find);
  /// Call this before the objects whose addresses name the questions are freed.
  void clear();

private:
  static constexpr std::int64_t cheap_work_max = 64;
  static constexpr std::size_t bytes_max = 8'000'000;

  std::map<const void*, std::map<std::vector<cell>, std::optional<cell>>> costly_;
  std::size_t bytes_ = 0;
};

}  // namespace dovetail::graphql

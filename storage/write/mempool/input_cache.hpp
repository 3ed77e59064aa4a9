#pragma once

#include <functional>
#include <unordered_map>

#include "messages/chain/transaction.hpp"

namespace dovetail::storage {

/// Confirms candidates for a spend. A wide transaction is the candidate for each of its inputs, so
/// it is read once and its outpoints are kept, sorted.
class input_cache {
public:
  /// Gives the transaction of a number. The view must last until the next call.
  using loader = std::function<transaction_view(std::int64_t number)>;

  explicit input_cache(loader load) : load_{std::move(load)} {}

  /// Whether transaction `number` spends any output from `first` to `last`.
  bool spends(std::int64_t number, const outpoint& first, const outpoint& last);
  void clear();

private:
  loader load_;
  std::unordered_map<std::int64_t, std::vector<outpoint>> spent_;
  std::size_t outpoints_ = 0;
};

}  // namespace dovetail::storage

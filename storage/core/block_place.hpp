#pragma once

#include "storage/core/schema.hpp"

namespace dovetail::storage {

/// Where a stored block is, on its chain and among the stored transactions.
struct block_place {
  block_id id = 0;
  block_height height = 0;
  transaction_number first_transaction = 0;
  std::int64_t transaction_count = 0;

  /// From the columns of `block_extent`, in their order.
  static block_place of(transaction_number first, std::int64_t count, block_id id) {
    return {id, height_of(id), first, count};
  }
  transaction_number last_transaction() const { return first_transaction + transaction_count - 1; }
  transaction_range transactions() const { return {first_transaction, last_transaction()}; }
  bool contains(transaction_number number) const {
    return first_transaction <= number && number <= last_transaction();
  }
};

}  // namespace dovetail::storage

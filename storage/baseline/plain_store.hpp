#pragma once

#include "messages/chain/transaction.hpp"
#include "storage/database.hpp"

namespace dovetail::storage {

/// The usual layout, for the benchmark to compare with: a row per input and output, and B-tree
/// indexes kept up to date. It has large commits, a large cache and prepared statements.
class plain_store {
public:
  explicit plain_store(const std::filesystem::path& new_file);

  /// Checks the merkle root, as Dovetail does.
  void add_block(byte_view raw);
  void commit();
  std::int64_t transaction_count() const { return transactions_; }

private:
  void add_transaction(const transaction_view& tx, const hash256& txid, std::int64_t block_id);

  database connection_;
  std::optional<write_transaction> open_;
  std::int64_t transactions_ = 0;
  std::int64_t committed_ = 0;
};

}  // namespace dovetail::storage

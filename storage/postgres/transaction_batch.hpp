#pragma once

#include "messages/chain/transaction.hpp"
#include "storage/postgres/copy_rows.hpp"
#include "storage/postgres/position.hpp"

namespace dovetail::postgres {

struct known_row {
  std::int64_t id = 0;
  std::int64_t size_bytes = 0;
};
/// The rows of `block` or `transaction` that have one of these hashes, and meet `condition`.
std::unordered_map<hash256, known_row> known_rows(connection& server, std::string_view table,
                                                  std::span<const hash256> hashes,
                                                  std::string_view condition = "true");

/// Transactions that were read from the store and are on their way to PostgreSQL.
class transaction_batch {
public:
  /// A row of `block_transaction`, less the transaction.
  struct inclusion {
    std::int64_t block = 0;
    std::int64_t index = 0;
  };

  void add(const hash256& txid, const transaction_view& view, std::optional<inclusion> place = {});
  std::size_t size_bytes() const { return raw_.size(); }
  bool empty() const { return queued_.empty(); }

  /// Writes every inclusion, and the transactions that PostgreSQL lacks, with ids from
  /// `reached.next_transaction`. Leaves the batch empty.
  void write(connection& server, position& reached);
  /// The transactions that came with another size than their row has, since the last call.
  std::vector<hash256> take_resized() { return std::exchange(resized_, {}); }

private:
  struct queued_transaction {
    hash256 txid;
    std::size_t offset = 0;
    std::size_t size = 0;
    bool is_coinbase = false;
    bool may_hold_tokens = true;
    std::optional<inclusion> place;
  };

  std::unordered_map<hash256, known_row> known_transactions(connection& server,
                                                            feed_state stage) const;
  void encode(const queued_transaction& added, std::int64_t id);

  bytes raw_;
  std::vector<queued_transaction> queued_;
  std::vector<hash256> resized_;
  transaction_view view_;
  copy_rows transactions_;
  copy_rows inclusions_;
  copy_rows inputs_;
  copy_rows outputs_;
};

/// Sends `rows`, if there are any, and clears them.
void copy_into(connection& server, std::string_view target, copy_rows& rows);

}  // namespace dovetail::postgres

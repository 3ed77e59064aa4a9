#pragma once

#include "messages/chain/transaction.hpp"
#include "storage/core/database.hpp"

namespace dovetail::storage {

/// Another layout for the same chain, for the benchmark to compare with. Each gets large commits,
/// a large cache, prepared statements and Dovetail's durability.
class rival_store {
public:
  virtual ~rival_store() = default;

  /// Checks the merkle root, as Dovetail does.
  void add_block(byte_view raw);
  void commit();
  std::int64_t transaction_count() const { return transactions_; }

protected:
  rival_store(const std::filesystem::path& new_file, const std::string& schema, int page_bytes);
  database& connection() { return connection_; }

private:
  virtual void add_transaction(std::int64_t id, const transaction_view& tx, const hash256& txid,
                               std::int64_t block) = 0;

  database connection_;
  std::optional<write_transaction> open_;
  std::int64_t transactions_ = 0;
  std::int64_t committed_ = 0;
};

/// The usual one: a row per input and output, and B-tree indexes kept up to date.
std::unique_ptr<rival_store> make_plain_store(const std::filesystem::path& new_file);
/// A row per transaction, and Dovetail's keys as words in a contentless FTS5 table. That is
/// SQLite's own log-structured index, and it merges as it goes.
std::unique_ptr<rival_store> make_fts_store(const std::filesystem::path& new_file);

}  // namespace dovetail::storage

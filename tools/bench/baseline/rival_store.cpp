#include "tools/bench/baseline/rival_store.hpp"

#include <fmt/format.h>

#include "messages/chain/block.hpp"
#include "messages/chain/merkle.hpp"
#include "storage/core/sqlite.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t transactions_per_commit = 50'000;

constexpr const char* common_schema = R"sql(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -131072;

CREATE TABLE block(id INTEGER PRIMARY KEY, hash BLOB, header BLOB);
CREATE INDEX block_by_hash ON block(hash);
)sql";

}  // namespace

rival_store::rival_store(const std::filesystem::path& new_file, const std::string& schema,
                         int page_bytes)
    : connection_{new_file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE} {
  connection_.execute(fmt::format("PRAGMA page_size = {};{}{}", page_bytes, common_schema, schema));
}

void rival_store::add_block(byte_view raw) {
  if (!open_) open_.emplace(connection_);
  block_view view{raw};
  connection_.run("INSERT INTO block VALUES (NULL, ?, ?)", view.hash(),
                  raw.first(block_header_bytes));
  const auto block = connection_.last_insert_id();
  std::vector<hash256> txids;
  for (transaction_view tx; view.next(tx);) {
    add_transaction(++transactions_, tx, txids.emplace_back(tx.txid()), block);
  }
  check_merkle_root(view.header().merkle_root, std::move(txids));
  if (transactions_ - committed_ >= transactions_per_commit) commit();
}

void rival_store::commit() {
  if (open_) open_->commit();
  open_.reset();
  committed_ = transactions_;
}

}  // namespace dovetail::storage

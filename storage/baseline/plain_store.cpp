#include "storage/baseline/plain_store.hpp"

#include "messages/chain/block.hpp"
#include "messages/chain/merkle.hpp"
#include "messages/chain/token.hpp"
#include "storage/sqlite.hpp"

namespace dovetail::storage {
namespace {

constexpr std::int64_t transactions_per_commit = 50'000;

constexpr const char* plain_schema = R"sql(
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA cache_size = -131072;

CREATE TABLE block(id INTEGER PRIMARY KEY, hash BLOB, header BLOB);
CREATE INDEX block_by_hash ON block(hash);

CREATE TABLE tx(id INTEGER PRIMARY KEY, block_id INTEGER, hash BLOB, version INTEGER,
                locktime INTEGER);
CREATE INDEX tx_by_hash ON tx(hash);

CREATE TABLE input(tx_id INTEGER, input_index INTEGER, outpoint_hash BLOB, outpoint_index INTEGER,
                   sequence_number INTEGER, unlocking_bytecode BLOB, witness BLOB,
                   PRIMARY KEY(tx_id, input_index)) WITHOUT ROWID;
CREATE INDEX input_by_outpoint ON input(outpoint_hash, outpoint_index);

CREATE TABLE output(tx_id INTEGER, output_index INTEGER, value_satoshis INTEGER,
                    locking_bytecode BLOB, token_category BLOB, token_amount INTEGER,
                    token_capability INTEGER, token_commitment BLOB,
                    PRIMARY KEY(tx_id, output_index)) WITHOUT ROWID;
CREATE INDEX output_by_script ON output(locking_bytecode);
CREATE INDEX output_by_token ON output(token_category, token_commitment)
  WHERE token_category IS NOT NULL;
)sql";

}  // namespace

plain_store::plain_store(const std::filesystem::path& new_file)
    : connection_{new_file, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE} {
  connection_.execute(plain_schema);
}

void plain_store::add_block(byte_view raw) {
  if (!open_) open_.emplace(connection_);
  block_view view{raw};
  connection_.run("INSERT INTO block VALUES (NULL, ?, ?)", view.hash(),
                  raw.first(block_header_bytes));
  const auto block_id = connection_.last_insert_id();
  std::vector<hash256> txids;
  for (transaction_view tx; view.next(tx);) {
    add_transaction(tx, txids.emplace_back(tx.txid()), block_id);
  }
  check_merkle_root(view.header().merkle_root, std::move(txids));
  if (transactions_ - committed_ >= transactions_per_commit) commit();
}

void plain_store::commit() {
  if (open_) open_->commit();
  open_.reset();
  committed_ = transactions_;
}

void plain_store::add_transaction(const transaction_view& tx, const hash256& txid,
                                  std::int64_t block_id) {
  const auto id = ++transactions_;
  connection_.run("INSERT INTO tx VALUES (?, ?, ?, ?, ?)", id, block_id, txid, tx.version(),
                  tx.locktime());
  for (int index = 0; const auto& input : tx.inputs()) {
    connection_.run("INSERT INTO input VALUES (?, ?, ?, ?, ?, ?, ?)", id, index++,
                    input.previous.hash, input.previous.index, input.sequence,
                    input.unlocking_bytecode, input.witness);
  }
  for (int index = 0; const auto& output : tx.outputs()) {
    const auto [token, script] = split_token(output.script);
    if (token) {
      const int capability = token->capability ? static_cast<int>(*token->capability) : -1;
      connection_.run("INSERT INTO output VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id, index++,
                      output.value, script, token->category, token->amount, capability,
                      token->commitment);
    } else {
      connection_.run("INSERT INTO output VALUES (?, ?, ?, ?, NULL, NULL, NULL, NULL)", id, index++,
                      output.value, script);
    }
  }
}

}  // namespace dovetail::storage

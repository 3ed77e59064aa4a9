#include "messages/chain/token.hpp"
#include "tools/bench/baseline/rival_store.hpp"

namespace dovetail::storage {
namespace {

constexpr const char* plain_schema = R"sql(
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

class plain_store final : public rival_store {
public:
  explicit plain_store(const std::filesystem::path& new_file)
      : rival_store{new_file, plain_schema, 4096} {}

private:
  void add_transaction(std::int64_t id, const transaction_view& tx, const hash256& txid,
                       std::int64_t block) override {
    connection().run("INSERT INTO tx VALUES (?, ?, ?, ?, ?)", id, block, txid, tx.version(),
                     tx.locktime());
    for (int index = 0; const auto& input : tx.inputs()) {
      connection().run("INSERT INTO input VALUES (?, ?, ?, ?, ?, ?, ?)", id, index++,
                       input.previous.hash, input.previous.index, input.sequence,
                       input.unlocking_bytecode, input.witness);
    }
    for (int index = 0; const auto& output : tx.outputs()) {
      const auto [token, script] = split_token(output.script);
      if (token) {
        const int capability = token->capability ? static_cast<int>(*token->capability) : -1;
        connection().run("INSERT INTO output VALUES (?, ?, ?, ?, ?, ?, ?, ?)", id, index++,
                         output.value, script, token->category, token->amount, capability,
                         token->commitment);
      } else {
        connection().run("INSERT INTO output VALUES (?, ?, ?, ?, NULL, NULL, NULL, NULL)", id,
                         index++, output.value, script);
      }
    }
  }
};

}  // namespace

std::unique_ptr<rival_store> make_plain_store(const std::filesystem::path& new_file) {
  return std::make_unique<plain_store>(new_file);
}

}  // namespace dovetail::storage

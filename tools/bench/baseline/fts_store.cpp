#include "storage/index/keys.hpp"
#include "tools/bench/baseline/rival_store.hpp"

namespace dovetail::storage {
namespace {

/// No positions or sizes, and room to gather a whole commit's words before writing them.
constexpr const char* fts_schema = R"sql(
CREATE TABLE tx(id INTEGER PRIMARY KEY, block_id INTEGER, raw BLOB);
CREATE VIRTUAL TABLE tx_key USING fts5(words, content = '', detail = none, columnsize = 0,
                                       tokenize = ascii);
INSERT INTO tx_key(tx_key, rank) VALUES('hashsize', 64000000);
)sql";

class fts_store final : public rival_store {
public:
  explicit fts_store(const std::filesystem::path& new_file)
      : rival_store{new_file, fts_schema, 16384} {}

private:
  void add_transaction(std::int64_t id, const transaction_view& tx, const hash256& txid,
                       std::int64_t block) override {
    keys_.clear();
    keys_.add(tx, txid, id);
    words_.clear();
    for (int kind = 0; kind < narrow_kind_count; ++kind) {
      for (const index_entry& entry : keys_.narrow[kind]) add_word(kind, {entry.key});
    }
    for (const prefix_entry& entry : keys_.prefixes) {
      add_word(narrow_kind_count, {entry.key, entry.key_rest});
    }
    connection().run("INSERT INTO tx VALUES(?, ?, ?)", id, block, tx.raw());
    connection().run("INSERT INTO tx_key(rowid, words) VALUES(?, ?)", id, words_);
  }

  /// The tokenizer keeps bytes above 127 as they are, so each can carry seven bits.
  void add_word(int kind, std::initializer_list<std::uint64_t> parts) {
    words_ += static_cast<char>('a' + kind);
    for (std::uint64_t part : parts) {
      for (; part != 0; part <<= 7) words_ += static_cast<char>(0x80 | part >> 57);
    }
    words_ += ' ';
  }

  key_lists keys_;
  std::string words_;
};

}  // namespace

std::unique_ptr<rival_store> make_fts_store(const std::filesystem::path& new_file) {
  return std::make_unique<fts_store>(new_file);
}

}  // namespace dovetail::storage

#pragma once

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "storage/answers/answers.hpp"
#include "storage/core/database.hpp"
#include "storage/write/writer.hpp"

namespace dovetail::test {

using query::json;

/// Each row as its values with "|" between them. Blobs are hex, and NULL is spelled out.
std::vector<std::string> rows_of(storage::database& connection, const std::string& sql);

/// A blob as SQL writes it.
std::string literal(byte_view data);
std::string literal(const hash256& hash);

/// The P2PKH script of a made-up owner.
bytes owner(std::uint8_t number);
transaction_output token_output(const token_view& token, byte_view locking_bytecode);
transaction spending(const std::vector<outpoint>& points, std::vector<transaction_output> outputs);
/// Coinbases with the same tag and outputs have the same txid.
transaction coinbase(std::uint32_t tag, std::vector<transaction_output> outputs);

struct made_block {
  block content;
  hash256 hash;
  block_height height = 0;
  /// Its position among the fixture's blocks; -1 for genesis.
  int parent = -1;
};

/// A tree of blocks, a store that is told of them step by step, and a reader with the SQL tables.
class query_fixture {
public:
  static constexpr int genesis = 0;

  /// The nodes are "a", "b" and so on, with ids from 1, on bch-regtest.
  explicit query_fixture(int node_count = 1, const storage::writer_options& options = {},
                         const std::filesystem::path& file = ":memory:");

  /// Makes a block, adding a coinbase unless the first transaction is one. Nothing is stored.
  int make(int parent, std::vector<transaction> transactions = {});
  /// Gives a node the headers up to `tip`.
  void follow(node_id node, int tip);
  void save(int index);
  /// All three, on top of the node's tip.
  int mine(std::vector<transaction> transactions = {}, node_id node = 1);
  void add_to_mempool(const transaction& added, node_id node = 1);
  void commit(const storage::write_batch& batch);
  bool upkeep();

  /// Genesis to `tip`.
  std::vector<int> branch(int tip) const;
  const std::vector<int>& chain(node_id node) const { return chains_.at(node - 1); }
  static std::string name_of(node_id node) { return {static_cast<char>('a' + node - 1)}; }
  query::context view_of(node_id node) const;
  /// Clears `notices` first.
  std::vector<std::string> sql(const std::string& text);

  std::vector<made_block> blocks;
  std::vector<std::string> notices;
  storage::writer writer;
  query::reader source;

private:
  std::vector<std::vector<int>> chains_;
  storage::writer::wall_time now_{std::chrono::hours{500'000}};
};

}  // namespace dovetail::test

template <>
struct doctest::StringMaker<std::vector<std::string>> {
  static String convert(const std::vector<std::string>& rows) {
    return nlohmann::json(rows).dump(1).c_str();
  }
};

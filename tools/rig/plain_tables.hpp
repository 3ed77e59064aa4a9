#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "messages/chain/hash.hpp"
#include "messages/chain/height_set.hpp"

namespace dovetail::storage {
class database;
}

namespace dovetail::rig {

/// Reads a store's plain tables as any SQLite client may, cheaply enough to poll. Until the store
/// has been created, it reads as empty.
class plain_tables {
public:
  explicit plain_tables(std::filesystem::path database);
  ~plain_tables();

  /// Lets go of the file until the next question.
  void close();

  /// The first column of the first row, or 0.
  std::int64_t integer(const std::string& query);
  /// The first column of every row.
  std::vector<hash256> hashes(const std::string& query);

  std::int64_t block_count();
  bool has_block(block_height height, const hash256& hash);
  bool in_a_mempool(const hash256& txid);
  /// The saved blocks of a node's chain, lowest first.
  std::vector<hash256> chain(std::string_view node);
  std::set<hash256> mempool(std::string_view node);

private:
  bool open();

  std::filesystem::path file_;
  std::unique_ptr<storage::database> connection_;
};

}  // namespace dovetail::rig

#include "tools/rig/plain_tables.hpp"

#include "storage/core/database.hpp"

namespace dovetail::rig {
namespace {

std::vector<hash256> hashes_of(storage::statement rows) {
  std::vector<hash256> found;
  while (rows.step()) found.push_back(rows.hash(0));
  return found;
}

}  // namespace

plain_tables::plain_tables(std::filesystem::path database) : file_{std::move(database)} {}

plain_tables::~plain_tables() = default;

void plain_tables::close() { connection_.reset(); }

bool plain_tables::open() {
  try {
    if (!connection_) connection_ = std::make_unique<storage::database>(file_);
    return true;
  } catch (const storage::error&) {
    return false;
  }
}

std::int64_t plain_tables::integer(const std::string& query) {
  if (!open()) return 0;
  auto row = connection_->prepare(query);
  return row.step() ? row.integer(0) : 0;
}

std::vector<hash256> plain_tables::hashes(const std::string& query) {
  if (!open()) return {};
  return hashes_of(connection_->prepare(query));
}

std::int64_t plain_tables::block_count() { return integer("SELECT count(*) FROM block"); }

bool plain_tables::has_block(block_height height, const hash256& hash) {
  return open() &&
         connection_->integer("SELECT 1 FROM block WHERE height = ? AND hash = ?", height, hash)
             .has_value();
}

bool plain_tables::in_a_mempool(const hash256& txid) {
  constexpr std::string_view query = "SELECT 1 FROM node_transaction WHERE transaction_hash = ?";
  return open() && connection_->integer(query, txid).has_value();
}

std::vector<hash256> plain_tables::chain(std::string_view node) {
  if (!open()) return {};
  return hashes_of(connection_->query(
      "SELECT block.hash FROM node JOIN node_block ON node_internal_id = node.internal_id "
      "JOIN block ON block.internal_id = block_internal_id WHERE name = ? ORDER BY block.height",
      node));
}

std::set<hash256> plain_tables::mempool(std::string_view node) {
  if (!open()) return {};
  const auto found = hashes_of(connection_->query(
      "SELECT transaction_hash FROM node "
      "JOIN node_transaction ON node_internal_id = node.internal_id WHERE name = ?",
      node));
  return {found.begin(), found.end()};
}

}  // namespace dovetail::rig

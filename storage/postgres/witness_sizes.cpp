#include "storage/postgres/witness_sizes.hpp"

#include "storage/postgres/connection.hpp"
#include "storage/read/scope.hpp"

namespace dovetail::postgres {
namespace {

constexpr std::size_t txids_per_snapshot = 1000;

std::vector<hash256> hashes_in(const rows& found) {
  std::vector<hash256> hashes;
  hashes.reserve(found.size());
  for (int row = 0; row < found.size(); ++row) hashes.push_back(found.hash(row, 0));
  return hashes;
}

}  // namespace

void correct_sizes(connection& server, const store_visitor& visit_store,
                   std::span<const hash256> txids) {
  while (!txids.empty()) {
    const auto some = txids.first(std::min(txids.size(), txids_per_snapshot));
    txids = txids.subspan(some.size());
    auto sizes = nlohmann::json::array();
    visit_store([&](query::reader& store) {
      auto nodes = query::scope::by_default(store);
      for (const hash256& txid : some) {
        if (const auto copy = nodes.find(txid))
          sizes.push_back({{"hash", bytea_text(txid)}, {"size", copy->view.whole().raw().size()}});
      }
    });
    server.query(
        "UPDATE transaction t SET size_bytes = new.size"
        " FROM json_to_recordset($1) new(hash bytea, size bigint)"
        " WHERE t.hash = new.hash AND t.size_bytes <> new.size",
        {sizes.dump()});
  }
}

void correct_sizes_in(connection& server, const store_visitor& visit_store,
                      std::span<const hash256> blocks) {
  if (blocks.empty()) return;
  const rows held = server.query(
      "SELECT (SELECT t.hash FROM transaction t WHERE t.internal_id = i.transaction_internal_id)"
      " FROM block_transaction i WHERE i.block_internal_id = ANY (ARRAY("
      "   SELECT b.internal_id FROM block b WHERE b.hash = ANY ($1::bytea[]) AND EXISTS ("
      "     SELECT FROM node_block_history h WHERE h.block_internal_id = b.internal_id)))",
      {blocks});
  correct_sizes(server, visit_store, hashes_in(held));
}

void correct_old_sizes(connection& server, const store_visitor& visit_store) {
  for (const hash256& block :
       hashes_in(server.query("SELECT DISTINCT b.hash FROM node_block_history h"
                              " JOIN block b ON b.internal_id = h.block_internal_id"))) {
    correct_sizes_in(server, visit_store, {&block, 1});
  }
  for (std::int64_t after = 0;;) {
    const rows left = server.query(
        "SELECT h.transaction_hash, h.internal_id FROM node_transaction_history h"
        " WHERE h.internal_id > $1 ORDER BY 2 LIMIT $2",
        {after, txids_per_snapshot});
    if (left.size() == 0) return;
    correct_sizes(server, visit_store, hashes_in(left));
    after = left.integer(left.size() - 1, 1);
  }
}

}  // namespace dovetail::postgres

#include "storage/write/mempool/stranded_parents.hpp"

#include "storage/core/block_reader.hpp"
#include "storage/index/mempool_rows.hpp"

namespace dovetail::storage {

void stranded_parents::unmine(database& connection, mempool_spends& spends, node_id node,
                              block_height fork) {
  std::unordered_map<hash256, std::vector<outpoint>> unmined;
  std::vector<hash256> needed;
  block_reader blocks{connection};
  auto row = connection.query(
      "SELECT block_internal_id FROM node_block WHERE node_internal_id = ? AND block_internal_id > "
      "?"
      " ORDER BY block_internal_id DESC",
      node, block_id_floor(fork + 1));
  while (std::ssize(unmined) < transactions_max && row.step()) {
    const block_place block = blocks.extent(row.integer(0)).value();
    until_ = std::max(until_, block.height + blocks_remembered);
    for (auto number = block.first_transaction + 1;
         number <= block.last_transaction() && std::ssize(unmined) < transactions_max; ++number) {
      const transaction_view tx = parse_stored(connection, blocks.transaction(block, number));
      const hash256 txid = tx.txid();
      for (const input_view& input : tx.inputs()) unmined[txid].push_back(input.previous);
      if (has_child(txid) || !spends.children(node, txid).empty()) needed.push_back(txid);
    }
  }
  while (!needed.empty()) {
    const auto next = unmined.extract(needed.back());
    needed.pop_back();
    if (next.empty()) continue;
    for (const outpoint& spent : next.mapped()) {
      spenders_[spent] = next.key();
      needed.push_back(spent.hash);
    }
  }
}

bool stranded_parents::has_child(const hash256& txid) const {
  const auto first = spenders_.lower_bound({txid, 0});
  return first != spenders_.end() && first->first.hash == txid;
}

bool stranded_parents::concerns(block_height height) {
  if (height > until_) spenders_.clear();
  return !empty();
}

std::vector<hash256> stranded_parents::ruled_out_by(const transaction_view& tx) {
  std::vector<hash256> losers;
  for (const input_view& input : tx.inputs()) {
    if (const auto found = spenders_.extract(input.previous)) losers.push_back(found.mapped());
  }
  if (!losers.empty()) std::erase(losers, tx.txid());
  for (std::size_t next = 0; next < losers.size(); ++next) {
    while (has_child(losers[next]))
      losers.push_back(spenders_.extract(spenders_.lower_bound({losers[next], 0})).mapped());
  }
  return losers;
}

}  // namespace dovetail::storage

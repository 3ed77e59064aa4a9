#include "actors/esplora/routes.hpp"

#include <algorithm>

namespace dovetail::esplora {
namespace {

void add_transaction_routes(std::vector<route>& all) {
  using enum node_action;
  all.insert(
      all.end(),
      {{"/tx/{txid}", write_transaction, "Transaction", "A transaction"},
       {"/tx/{txid}/hex", write_transaction_hex, "text:Hex", "A transaction in hex"},
       {"/tx/{txid}/raw", write_transaction_bytes, "bytes", "A transaction's bytes"},
       {"/tx/{txid}/status", write_transaction_status, "Status", "Where a transaction is mined"},
       {"/tx/{txid}/merkle-proof", write_merkle_proof, "MerkleProof", "Its merkle branch"},
       {"/tx/{txid}/merkleblock-proof", write_merkle_block, "text:Hex", "Its BIP 37 merkle block"},
       {"/tx/{txid}/outspend/{vout}", write_spend, "Spend", "What spends one output"},
       {"/tx/{txid}/outspends", write_spends, "[Spend]", "What spends each output"},
       {"/txs/outspends",
        write_spends_of_many,
        "[[Spend]]",
        "What spends the outputs of several transactions",
        {"txids"}},
       {"/tx", broadcast, "text:Hash", "Broadcast a transaction", {}, "text:Hex"},
       {"/broadcast", broadcast, "text:Hash", "Broadcast a transaction, in the old way", {"tx"}},
       {"/txs/package",
        broadcast_package,
        "PackageResult",
        "Broadcast parents and their child together",
        {"maxfeerate", "maxburnamount"},
        "[Hex]"}});
}

void add_script_routes(std::vector<route>& all, const std::string& one, const std::string& many,
                       std::string_view list) {
  const std::vector<std::string_view> counted{"max_txs"};
  const std::vector<std::string_view> paged{"after_txid", "max_txs"};
  const char* const history = "[Transaction]";
  all.insert(
      all.end(),
      {{one, write_script_totals, "ScriptTotals", "A script's totals"},
       {one + "/utxo", write_unspent, "[UnspentOutput]", "Its unspent outputs"},
       {one + "/txs", write_history, history, "Its history, newest first", paged},
       {one + "/txs/mempool", write_unmined_history, history, "Its unconfirmed history", paged},
       {many + "/txs", write_merged_history, history, "Several scripts' history", paged, list}});
  for (const char* next : {"", "/{last_txid}"}) {
    all.insert(all.end(), {{one + "/txs/chain" + next, write_mined_history, history,
                            "A page of its confirmed history", counted},
                           {one + "/txs/summary" + next, write_summary, "[Change]",
                            "What each confirmed transaction did to its balance", counted},
                           {many + "/txs/summary" + next, write_summary, "[Change]",
                            "What each confirmed transaction did to several scripts' balance",
                            counted, list}});
  }
}

void add_block_routes(std::vector<route>& all) {
  const std::size_t first = all.size();
  all.insert(all.end(),
             {{"/block/{hash}", write_block, "Block", "A block"},
              {"/v1/block/{hash}", write_block_with_extras, "Block", "A block, with extras"},
              {"/block/{hash}/header", write_block_header, "text:Hex", "Its header"},
              {"/block/{hash}/raw", write_block_bytes, "bytes", "Its bytes"},
              {"/block/{hash}/txids", write_block_txids, "[Hash]", "Its txids"},
              {"/block/{hash}/txid/{index}", write_block_txid, "text:Hash", "One of its txids"}});
  for (route& each : std::span{all}.subspan(first)) each.is_fixed = true;
  all.insert(
      all.end(),
      {{"/block/{hash}/status", write_block_status, "BlockStatus", "Whether it is on the chain"},
       {"/block/{hash}/txs", write_block_transactions, "[Transaction]",
        "Its first 25 transactions"},
       {"/block/{hash}/txs/{start_index}", write_block_transactions, "[Transaction]",
        "25 of its transactions"},
       {"/block-height/{height}", write_block_hash, "text:Hash",
        "The hash of the block at a height"},
       {"/blocks/tip/height", write_tip_height, "text:Digits", "The tip's height"},
       {"/blocks/tip/hash", write_tip_hash, "text:Hash", "The tip's hash"},
       {"/blocks", write_blocks, "[Block]", "The newest 10 blocks"},
       {"/blocks/{start_height}", write_blocks, "[Block]", "10 blocks, from a height downwards"},
       {"/v1/blocks", write_blocks_with_extras, "[Block]", "The newest 15 blocks, with extras"},
       {"/v1/blocks/{start_height}", write_blocks_with_extras, "[Block]",
        "15 blocks with extras, from a height downwards"},
       {"/v1/difficulty-adjustment", write_difficulty_adjustment, "DifficultyAdjustment",
        "The expected change of difficulty"}});
}

void add_mempool_routes(std::vector<route>& all) {
  using enum node_action;
  all.insert(all.end(),
             {{"/mempool", mempool, "Mempool", "The mempool's size and fees"},
              {"/mempool/txids", write_mempool_txids, "[Hash]", "Its txids"},
              {"/mempool/recent", write_recent_transactions, "[RecentTransaction]",
               "Its newest 10 transactions"},
              {"/fee-estimates", fee_estimates, "FeeEstimates",
               "Satoshis per virtual byte, by blocks to wait"},
              {"/v1/fees/recommended", recommended_fees, "RecommendedFees",
               "Five rates, rounded up to whole satoshis"},
              {"/v1/fees/precise", precise_fees, "RecommendedFees", "Five rates, to a thousandth"},
              {"/v1/fees/mempool-blocks", mempool_blocks, "[ProjectedBlock]",
               "The mempool as the blocks that it would fill"}});
}

std::vector<route> make_routes() {
  std::vector<route> all;
  add_script_routes(all, "/scripthash/{scripthash}", "/scripthashes", "[Hash]");
  add_script_routes(all, "/address/{address}", "/addresses", "[string]");
  add_transaction_routes(all);
  add_block_routes(all);
  add_mempool_routes(all);
  return all;
}

}  // namespace

const std::vector<route>& all_routes() {
  static const std::vector<route> all = make_routes();
  return all;
}

std::vector<std::string_view> path_parts(std::string_view path) {
  std::vector<std::string_view> parts;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find('/'));
    if (!part.empty()) parts.push_back(part);
    path.remove_prefix(std::min(part.size() + 1, path.size()));
  }
  return parts;
}

route_match match_route(std::string_view method, std::span<const std::string_view> parts) {
  static const auto patterns = [] {
    std::vector<std::pair<const route*, std::vector<std::string_view>>> all;
    for (const route& each : all_routes()) all.emplace_back(&each, path_parts(each.path));
    return all;
  }();
  const auto fits = [](std::string_view wanted, std::string_view given) {
    return wanted.front() == '{' || wanted == given;
  };
  for (const auto& [candidate, pattern] : patterns) {
    if (candidate->method() != method || !std::ranges::equal(pattern, parts, fits)) continue;
    route_match match{candidate};
    for (std::size_t at = 0; at < parts.size(); ++at) {
      if (pattern[at].front() == '{')
        match.parameters.emplace_back(pattern[at].substr(1, pattern[at].size() - 2), parts[at]);
    }
    return match;
  }
  return {};
}

}  // namespace dovetail::esplora

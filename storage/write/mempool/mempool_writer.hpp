#pragma once

#include "storage/write/mempool/chain_probe.hpp"
#include "storage/write/mempool/double_spend_proof_writer.hpp"
#include "storage/write/mempool/mempool_spends.hpp"
#include "storage/write/mempool/mempool_survey.hpp"
#include "storage/write/mempool/stranded_parents.hpp"
#include "storage/write/prepared_contents.hpp"
#include "storage/write/summary_builder.hpp"

namespace dovetail::storage {

/// Keeps the nodes' mempools, inside the caller's transaction.
///
/// 1. No two transactions of a node's mempool and chain spend the same output.
/// 2. So a newcomer replaces its rivals in the mempool, and their descendants with them, and it
///    is refused if it or a rival is in one of the chain's recent blocks.
/// 3. A transaction needs no parent, so children may come first.
/// 4. Its bytes are stored once, for as long as any node has it. One that is replaced keeps them
///    in its history row, which names the rival.
/// 5. A rival of what a reorganisation has unmined replaces that one's descendants too.
class mempool_writer {
public:
  /// `arrivals_min` sizes `mempool_arrivals`, and `filter_bits` `recent_spends`.
  mempool_writer(database& connection, mempool_key_writer& keys, summary_builder& summary,
                 std::int64_t arrivals_min, int filter_bits);

  void begin(std::string now);
  /// One of these ends each of the caller's transactions.
  void finish();
  void rolled_back();

  void apply(const mempool_change& change);
  /// For a node that is no longer followed: takes nothing, and says so in `departures`.
  void refuse(const mempool_change& change);
  /// Empties a node's mempool, leaving a mark in place of history.
  void clear(node_id node);
  /// Before a node's blocks above `fork` are unlinked.
  void unlinking(node_id node, block_height fork);
  /// For blocks that have just been linked to a node. Stored ones need their index entries.
  void linked(node_id node, const prepared_block& block);
  void linked(node_id node, std::span<const block_place> blocks);
  /// What left or was refused since `begin`, and is not back.
  std::vector<mempool_departures> departures();

  /// Whether `upkeep` has arrivals to fold, or recent blocks to read.
  bool upkeep_is_due() { return arrivals_.fold_is_due() || recent_spends_.unread() > 0; }
  /// Does one of the two. It reads blocks of about this many transactions.
  void upkeep(std::int64_t transactions);

private:
  bool is_empty(node_id node);
  void add_all(node_id node, std::span<const mempool_transaction> added);
  bool add(node_id node, const mempool_transaction& offered, chain_probe& chain);
  bool remove(mempool_removal& removal, const hash256& txid, const transaction_view* tx = nullptr);
  void replace(node_id node, std::vector<hash256> leaving, const hash256& rival);
  void replace_stranded(node_id node, const transaction_view& rival);
  void confirm(mempool_removal& mined, const transaction_view& tx);

  database& connection_;
  mempool_key_writer& keys_;
  summary_builder& summary_;
  mempool_arrivals arrivals_;
  mempool_spends spends_;
  double_spend_proof_writer double_spend_proofs_;
  mempool_survey survey_;
  recent_spends recent_spends_;
  std::map<node_id, stranded_parents> stranded_;
  std::string now_;
  std::map<node_id, std::unordered_set<hash256>> departed_;
};

}  // namespace dovetail::storage

#pragma once

#include "storage/write/chain_probe.hpp"
#include "storage/write/mempool_key_writer.hpp"
#include "storage/write/mempool_removal.hpp"
#include "storage/write/prepared_contents.hpp"
#include "storage/write/summary_builder.hpp"

namespace dovetail::storage {

/// Keeps the nodes' mempools, inside the caller's transaction.
///
/// 1. No two transactions of a node's mempool and chain spend the same output.
/// 2. So a newcomer replaces its rivals in the mempool, and their descendants with them, and it
///    is refused if it or a rival is in one of the chain's recent blocks.
/// 3. A transaction needs no parent, so children may come first.
/// 4. Its bytes are stored once, for as long as any node has it.
class mempool_writer {
public:
  /// `filter_bits` sizes `recent_spends`.
  mempool_writer(database& connection, mempool_key_writer& keys, summary_builder& summary,
                 int filter_bits);

  void begin(std::string now);
  void apply(const mempool_change& change);
  /// For a node that is no longer followed: takes nothing, and says so in `departures`.
  void refuse(const mempool_change& change);
  /// Empties a node's mempool, leaving no history.
  void clear(node_id node);
  /// For blocks that have just been linked to a node. Stored ones need their index entries.
  void linked(const node_progress& chain, const prepared_block& block);
  void linked(node_id node, std::span<const block_place> blocks);
  /// What left or was refused since `begin`, and is not back.
  std::vector<mempool_departures> departures();

private:
  bytes stored_raw(std::int64_t id);
  bool is_empty(node_id node);
  std::vector<hash256> spenders(node_id node, const hash256& txid,
                                std::optional<std::uint32_t> index);
  std::vector<hash256> rivals(node_id node, const transaction_view& tx);
  bool add(node_id node, const mempool_transaction& offered, chain_probe& chain);
  std::int64_t store(const hash256& txid, const transaction_view& tx);
  bool remove(mempool_removal& removal, const hash256& txid, const transaction_view* tx = nullptr);
  void replace(node_id node, std::vector<hash256> leaving);
  void confirm(mempool_removal& mined, const transaction_view& tx);
  void recheck_against_chain(node_id node);
  transaction_view parse_stored(byte_view raw) const;

  database& connection_;
  int key_bits_;
  mempool_key_writer& keys_;
  summary_builder& summary_;
  recent_spends recent_spends_;
  std::string now_;
  std::map<node_id, std::unordered_set<hash256>> departed_;
};

}  // namespace dovetail::storage

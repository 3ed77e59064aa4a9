#pragma once

#include "storage/prepared_contents.hpp"
#include "storage/write/chain_probe.hpp"
#include "storage/write/mempool_key_writer.hpp"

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
  mempool_writer(database& connection, mempool_key_writer& keys);

  void begin(std::string now);
  void apply(const mempool_change& change);
  /// For blocks that have just been linked to `node`. Stored ones need their index entries.
  void linked(node_id node, const prepared_block& block);
  void linked(node_id node, std::span<const block_extent> blocks);
  /// What left or was refused since `begin`, and is not back.
  std::vector<mempool_departures> departures();

private:
  struct member {
    std::int64_t id = 0;
    hash256 txid;
    bytes raw;
  };

  std::optional<member> stored(const hash256& txid);
  bool holds(node_id node, const hash256& txid);
  bool is_empty(node_id node);
  std::vector<member> spenders(node_id node, const hash256& txid,
                               std::optional<std::uint32_t> index);
  bool add(node_id node, const mempool_transaction& offered, chain_probe& chain);
  std::int64_t store(const hash256& txid, const transaction_view& tx);
  bool remove(node_id node, const member& leaving, std::string_view reason);
  void replace(node_id node, std::vector<member> leaving);
  void replace_rivals(node_id node, const transaction_view& tx);
  void mined(node_id node, const transaction_view& tx);
  void recheck_against_chain(node_id node);
  transaction_view parse_stored(byte_view raw) const;

  database& connection_;
  int key_bits_;
  mempool_key_writer& keys_;
  std::string now_;
  bool any_added_ = false;
  std::map<node_id, std::vector<hash256>> departed_;
};

/// Deletes up to `rows` rows of history from before `cutoff`.
void expire_history(database& connection, std::string_view cutoff, std::int64_t rows);
bool has_expired_history(database& connection, std::string_view cutoff);

}  // namespace dovetail::storage

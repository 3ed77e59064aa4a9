#pragma once

#include "storage/prepared_contents.hpp"
#include "storage/write/chain_probe.hpp"

namespace dovetail::storage {

/// Keeps the nodes' mempools, inside the caller's transaction.
///
/// 1. No two transactions of a node's mempool and chain spend the same output.
/// 2. So a newcomer replaces its rivals in the mempool, and their descendants with them, and it
///    is refused if it or a rival is on the chain.
/// 3. A transaction needs no parent, so children may come first.
/// 4. Its bytes are stored once, for as long as any node has it.
class mempool_writer {
public:
  /// The filter has 2^`filter_bits` counters.
  mempool_writer(database& connection, int filter_bits);

  void begin(std::string now);
  void apply(const mempool_change& change);
  /// For blocks that have just been linked to `node`. Stored ones need their index entries.
  void linked(node_id node, const prepared_block& block);
  void linked(node_id node, std::span<const block_extent> blocks);
  /// What left or was refused since `begin`, and is not back.
  std::vector<mempool_departures> departures();
  /// After the transaction has been committed.
  void committed();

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
  void discard(const member& unwanted);
  bool remove(node_id node, const member& leaving, std::string_view reason);
  void replace(node_id node, std::vector<member> leaving);
  void replace_rivals(node_id node, const transaction_view& tx);
  void mined(node_id node, const transaction_view& tx);
  void recheck_against_chain(node_id node);
  transaction_view parse_stored(byte_view raw) const;
  std::uint8_t& counter(std::uint64_t spend_key);
  bool may_be_spent(const outpoint& point);
  void count_spend(std::uint64_t spend_key);

  database& connection_;
  int key_bits_;
  int filter_bits_;
  /// How many stored spend keys fall on each counter, or more. Most of a block's inputs find a
  /// zero here and need no query.
  std::vector<std::uint8_t> filter_;
  std::vector<std::uint64_t> uncounted_on_commit_;
  std::string now_;
  std::map<node_id, std::vector<hash256>> departed_;
};

/// A transaction's rows of `mempool_key`, sorted.
std::vector<std::pair<key_kind, std::uint64_t>> mempool_keys(const transaction_view& tx,
                                                             const hash256& txid, int key_bits);

/// Deletes up to `rows` rows of history from before `cutoff`.
void expire_history(database& connection, std::string_view cutoff, std::int64_t rows);
bool has_expired_history(database& connection, std::string_view cutoff);

}  // namespace dovetail::storage

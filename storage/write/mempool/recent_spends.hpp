#pragma once

#include <unordered_set>

#include "messages/chain/transaction.hpp"
#include "messages/store_records.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/write/mempool/spend_filter.hpp"

namespace dovetail::storage {

/// A node checks its mempool against its own chain, so only a block that arrived while a
/// transaction was on its way can overtake it. Older blocks are not worth reading from disk.
inline constexpr int recent_blocks_max = 288;
/// Blocks stop being recent sooner once those above them hold this many transactions.
inline constexpr std::int64_t recent_transactions_max = 400'000;

struct recent_block {
  block_place place;
  hash256 hash;
};

/// A node's recent saved blocks, highest first, but for those of a lone coinbase.
std::vector<recent_block> recent_blocks_of(database& connection, node_id node);

/// Remembers roughly which outputs recent blocks spend, so that most look-ups in those blocks need
/// no index. It describes blocks by hash, so a rollback cannot make it wrong.
///
/// 1. It has two halves. When the newer is full, the older is emptied and its blocks are forgotten.
/// 2. It reads blocks back from the store once transactions arrive, so a sync alone pays nothing,
///    and a restart one pass instead of a cold page of the index for each input.
/// 3. A block is read back once for a node, or more blocks than fit would be read for ever.
class recent_spends {
public:
  /// Each half has 2^`word_bits` words of 8 bytes.
  recent_spends(database& connection, int word_bits)
      : connection_{connection}, word_bits_{word_bits} {}

  bool covers(const hash256& block) const;
  /// False means that no covered block spends `point`.
  bool may_have(const outpoint& point) const;

  /// Notes those of a node's recent blocks that it has not read.
  void want(node_id node, std::span<const recent_block> blocks);
  /// How many transactions those hold.
  std::int64_t unread() const { return unread_; }
  /// Reads whole blocks, until they hold this many transactions.
  void read_back(std::int64_t transactions);

private:
  struct half {
    spend_filter spends;
    std::unordered_set<hash256> blocks;
  };

  void add(block_reader& blocks, const block_place& block, const hash256& hash);

  database& connection_;
  int word_bits_;
  half newer_;
  half older_;
  std::vector<block_place> wanted_;
  std::int64_t unread_ = 0;
  /// The first transaction of the last stored block that each node has wanted.
  std::map<node_id, transaction_number> wanted_up_to_;
};

}  // namespace dovetail::storage

#pragma once

#include "messages/p2p/frame.hpp"
#include "tools/bench/bench.hpp"

namespace dovetail::bench {

/// A chain too large to keep, whose blocks are made again whenever a node sends one. Only the txids
/// stay in memory.
///
/// Its transactions have mainnet's shape, and it has mainnet's extremes in proportion to its size.
/// At 60 million transactions those are 150,000 near-empty blocks at its start, a script with
/// 5 million entries, and OP_RETURN with the same first bytes in a tenth of all outputs. It also
/// has the scripts of `planted_chain`.
/// Its blocks reach their full size by doubling, over a million more transactions.
class vast_chain {
public:
  explicit vast_chain(std::int64_t transactions);

  /// It must not outlive this.
  simnode::server serve() const;

  static bytes giant_script();
  std::int64_t giant_entries() const;

private:
  void write_transaction(bytes& out, std::int64_t block, std::int64_t position) const;
  /// Its header is left as zeros. `ends` gets the start of the first transaction, then each end.
  bytes body_at(block_height height, std::vector<std::size_t>& ends) const;

  std::int64_t full_blocks_;
  /// The generated transactions of each block below the full ones, from height 1.
  std::vector<std::int64_t> early_counts_;
  /// Of the full blocks' generated transactions.
  std::vector<hash256> txids_;
  std::vector<std::vector<simnode::raw_transaction>> planted_;
  /// Its blocks have headers alone.
  std::shared_ptr<simnode::block_tree> tree_;
  std::vector<p2p::frame_checksum> checksums_;
};

}  // namespace dovetail::bench

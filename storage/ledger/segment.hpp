#pragma once

// The ledger is made of segments, which never change once complete. One that covers blocks names
// them by hash, so no reorganisation can make it wrong: a node either has its last block or not.

#include "messages/store_records.hpp"
#include "storage/core/database.hpp"
#include "storage/ledger/records.hpp"

namespace dovetail::ledger {

enum class segment_kind : std::uint8_t {
  blocks,   ///< Accounts, over a range of heights.
  mempool,  ///< Whose coins the inputs of unmined transactions spend, over a range of their ids.
};
enum class segment_state : std::uint8_t { building, complete, dropped };

/// For `segment::first_token_height` on a network without tokens.
inline constexpr block_height never = std::numeric_limits<block_height>::max();

struct segment {
  std::int64_t id = 0;
  segment_kind kind = segment_kind::blocks;
  segment_state state = segment_state::building;
  /// Heights or mempool ids, both included.
  std::int64_t first = 0;
  std::int64_t last = -1;
  /// How many transactions it covers.
  std::int64_t transactions = 0;
  /// Of the block below its first; zero for genesis.
  hash256 previous_hash;
  hash256 last_hash;
  block_height first_token_height = never;
  /// Format 2 recorded neither the size of the blocks nor how many outputs an account has had.
  std::int64_t block_bytes = 0;
  bool counts_outputs = true;

  /// The `place` under which its row `row_id` is sealed, whatever its state.
  std::uint64_t seal_of(std::int64_t row_id) const;
  std::int64_t row_id(std::uint32_t number) const { return id << 32 | number; }
};

/// Complete segments, lowest first, each beginning where the one before ends.
using stack = std::vector<segment>;

/// In order of id; none in a file of format 1.
std::vector<segment> read_segments(storage::database& connection);

/// The fewest segments from the block `previous_hash` (zero: from the start) up to `last_hash`.
std::optional<stack> stack_between(std::span<const segment> all, block_height first_token_height,
                                   const hash256& previous_hash, const hash256& last_hash);
/// The highest block up to which a node has every one; -1 if it lacks genesis.
block_height unbroken_top(const node_progress& chain);
/// Whether the node's chain has the segment's last block, and every block below it is saved.
bool covers(storage::database& connection, const node_progress& chain, const segment& each);
/// The stack from genesis that reaches highest on a node's chain.
stack stack_of(storage::database& connection, std::span<const segment> all,
               const node_progress& chain, block_height first_token_height);
stack mempool_stack(std::span<const segment> all);

/// The last height or mempool id that a stack covers; -1 if it is empty.
inline std::int64_t top_of(const stack& segments) {
  return segments.empty() ? -1 : segments.back().last;
}

struct row {
  std::int64_t id = 0;
  bytes data;
};

/// What the builder hands to the writer.
struct change {
  std::optional<segment> written;
  std::vector<row> directory;
  std::vector<row> chunks;
  /// A large one takes several changes to go.
  std::vector<segment> dropped;
  /// Stands for what the keys that end in this change say, however that is laid out in rows.
  std::uint64_t fingerprint = 0;

  bool empty() const { return !written && dropped.empty(); }
  std::int64_t size_bytes() const;
};

/// These two work inside the caller's transaction.
void apply(storage::database& connection, const change& made);
void erase_ledger(storage::database& connection);

}  // namespace dovetail::ledger

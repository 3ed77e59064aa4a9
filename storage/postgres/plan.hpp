#pragma once

// What one transaction in PostgreSQL is to change. Deciding it reads only the store.

#include "storage/postgres/feed_port.hpp"
#include "storage/postgres/mempool_mirror.hpp"
#include "storage/postgres/position.hpp"
#include "storage/postgres/transaction_batch.hpp"

namespace dovetail::postgres {

/// Tests make them small.
struct feed_limits {
  /// Of one node in one step. A block or a switch is never split, whatever its size.
  std::int64_t step_bytes = 16'000'000;
  std::size_t step_rows = 10'000;
  /// The most that is read from the store in one snapshot, and held in memory.
  std::size_t batch_bytes = 4'000'000;
  /// How long a switch waits for the blocks of its new branch.
  duration switch_patience = std::chrono::minutes{1};
  /// See `connection`.
  duration silence = std::chrono::seconds{5};
};

/// Where PostgreSQL's chain of a node leaves the store's.
struct fork_point {
  /// The highest link that stays; height -1 if none does.
  block_ref kept{-1, {}};
  block_ref lowest_dropped;
};

struct node_plan {
  node_position after;
  /// Links above this height go.
  std::optional<block_height> unlink_above;
  // Each is a list of rows, in the form that `apply.cpp` reads.
  nlohmann::json links = nlohmann::json::array();
  nlohmann::json block_history = nlohmann::json::array();
  nlohmann::json transaction_history = nlohmann::json::array();
  mempool_difference mempool;
};

struct plan {
  /// Those that the links and history name, by their ids in the store. PostgreSQL may have some.
  std::map<std::int64_t, query::stored_block> blocks;
  /// By name.
  std::map<std::string, node_plan> nodes;
  std::vector<fed_chain> chains;
  bool has_more = false;
  /// A switch is waiting for its blocks.
  bool waits = false;
  /// The load is over, or cannot go on without indexes.
  bool needs_indexes = false;
};

/// Compares the store with the feed's position.
///
/// 1. Nodes are matched by name. One that the store lacks keeps its chain and loses its mempool.
/// 2. A node of which PostgreSQL knows more than the store is left alone.
/// 3. A switch waits until the new branch is saved as far as the old one went, and one further.
///    Then both sides of it are in one step.
/// 4. Blocks above the top come before any that are missing below it.
/// 5. Transactions leave a mempool no later than the block that takes them comes, and enter only
///    when the chain has caught up.
/// 6. While loading there is no index of txids. So only one branch of each network is loaded, with
///    no mempool and no history, and blocks near a moving tip are held back.
class planner {
public:
  static constexpr block_height held_back_blocks = 10;

  explicit planner(const feed_limits& limits) : limits_{limits} {}

  mempool_mirror& mempool_of(const std::string& node) { return mempools_[node]; }

  /// Within a snapshot. `forks` has the nodes that were forked a moment ago, and `unmined` is
  /// given the transactions that no block of the plan need hold. The plan must then be carried out.
  plan next(query::reader& store, const position& reached,
            const std::map<std::string, fork_point>& forks, const step_request& request,
            transaction_batch& unmined);

private:
  class node_planner;

  feed_limits limits_;
  std::map<std::string, mempool_mirror> mempools_;
  /// Since when each node's switch has been waiting.
  std::map<std::string, instant> switching_since_;
};

}  // namespace dovetail::postgres

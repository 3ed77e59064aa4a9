#pragma once

#include <chrono>
#include <filesystem>
#include <set>

#include "messages/chain/network.hpp"
#include "messages/protocol/changes.hpp"
#include "messages/standing.hpp"
#include "storage/core/disk_space.hpp"
#include "storage/core/error.hpp"
#include "storage/core/reader_gate.hpp"
#include "storage/write/prepared_block.hpp"

namespace dovetail::msg {
struct chains_fed;
}

namespace dovetail::ledger {
struct change;
}

namespace dovetail::storage {

class database;
struct webhook_change;

struct writer_options {
  /// Blocks kept below each node's tip, the tip included; 0 keeps all.
  block_height keep_blocks = 0;
  /// How long rows stay in `node_transaction_history`.
  std::chrono::hours mempool_history{24 * 7};

  /// Whether summaries carry the bytes of what changed, which costs some copying.
  bool detailed_summaries = false;
  /// Where this process's queries can be paused, so that the log can start again.
  std::shared_ptr<reader_gate> readers;
  config::disk_settings disk;

  // The rest are for tests, to make collisions, merges and partial steps happen in small stores.

  /// Bits kept of each part of an index key. Fixed when the file is created.
  int key_bits = 64;
  /// Runs of similar size that make a merge.
  int merge_runs = 32;
  /// The work in one step of upkeep, in index entries or their equivalent.
  std::int64_t step_entries = 400'000;
  /// The spends of recent blocks are remembered in twice 2^this words.
  int spend_filter_bits = 18;
  /// The size at which the write-ahead log is emptied and starts again.
  std::int64_t log_bytes = 128 << 20;
  /// Called on the checkpointer's thread.
  std::function<void()> before_checkpoint;
  /// Stands in for the real disk's room, which differs from one run to the next.
  std::optional<disk_room> fixed_room;
};

/// Applied in the order of its members, in one transaction.
struct write_batch {
  /// Rule V1: from now on exactly these nodes are followed, and the others have no mempool.
  std::optional<std::set<node_id>> followed;
  std::vector<node_greeting> greetings;
  std::vector<chain_change> chains;
  std::vector<std::shared_ptr<const prepared_block>> blocks;
  std::vector<mempool_change> mempools;
  std::vector<std::pair<node_id, node_condition>> conditions;
};

struct write_result {
  std::vector<mempool_departures> departures;
};

/// The only writer of a database file, used from one thread at a time.
///
/// 1. A saved block is linked to every node whose header chain has its hash at its height,
///    whichever of the two arrives first. Saving it again changes nothing.
/// 2. A chain change unlinks the blocks above the fork, giving each a history row.
/// 3. Linking a block takes its transactions out of that node's mempool as `mined`, and their
///    rivals and those rivals' descendants as `replaced`.
/// 4. A call that throws `error` has changed nothing, and the writer stays usable.
class writer {
public:
  using wall_time = dovetail::wall_time;

  /// Creates or opens `file`. ":memory:" gives a store that only `connection()` can read.
  explicit writer(const std::filesystem::path& file, writer_options options = {});
  /// Checkpoints, leaving one file.
  ~writer();

  /// The node's lasting id. A name whose stored chain is of another network is a `fault::conflict`.
  node_id register_node(const std::string& name, const std::string& network);
  /// Also stores the network's address parameters, for readers that have only the file.
  node_id register_node(const std::string& name, const network& parameters);

  /// Deletes a node, leaving the blocks that only it held to `upkeep`. False if there is none.
  bool forget_node(const std::string& name);

  /// What it holds for a forgotten node is left out.
  write_result commit(const write_batch& batch, wall_time now);
  /// In a transaction of its own.
  void commit_ledger(const ledger::change& made);
  void commit_webhook(const webhook_change& made);
  /// What has been committed since the last call.
  msg::commit_summary take_summary();

  /// One bounded step of merging, folding, pruning, expiry or upgrading, in its own transaction.
  /// Returns whether more is waiting. Time alone makes some work due, so an idle caller should
  /// ask again every second or so.
  bool upkeep(wall_time now);
  /// Until the next block, upkeep does what it would keep for a quiet store.
  void end_wait_for_quiet();
  /// Whether upkeep is so far behind that history must wait for it. Tips never do.
  bool in_debt() const;
  /// What a follower now has. From its first word on, `keep_blocks` spares all else.
  void note_fed(const msg::chains_fed& fed);
  /// Whether `upkeep` has blocks to delete.
  bool pruning_due() const;

  /// Nothing for a store in memory. On a nearly full disk, this also makes the log start again
  /// sooner, so call it often.
  std::optional<disk_room> check_disk();

  /// Every registered node, from memory.
  std::vector<node_progress> progress() const;

  database& connection();

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace dovetail::storage

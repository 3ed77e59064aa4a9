#pragma once

#include <deque>

#include "actors/shell/logic.hpp"
#include "actors/shell/result_worker.hpp"
#include "actors/store_writer/write_job.hpp"

namespace dovetail {

/// Decides what goes into each commit. SQLite runs on a thread of its own, so the actor keeps
/// answering while it works.
///
/// 1. Whatever is waiting when the store is free is committed; nothing waits to fill a batch.
/// 2. A tip is committed ahead of history and without it.
/// 3. Upkeep runs when no blocks or headers are coming, at least every second, and in turn with
///    history while there are blocks to delete. When it has fallen too far behind, history waits
///    for it; tips, headers and mempools never do.
/// 4. The ledger's changes wait as history does, and are never saved along with a tip.
/// 5. It tells the block buffer how much room the disk has, so that old blocks wait there.
class store_writer final : public actor_logic {
public:
  using accepts = msg::to_store_writer;

  static constexpr std::int64_t commit_bytes_max = 24'000'000;
  static constexpr std::size_t commit_blocks_max = 8'000;
  static constexpr duration idle_before_upkeep = 200ms;
  static constexpr duration upkeep_interval_max = 1s;

  explicit store_writer(const actor_setting& setting);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::write_chain& write, turn& current);
  void handle(const msg::save_blocks& save, turn& current);
  void handle(const msg::write_mempool& write, turn& current);
  void handle(const msg::load_mempool& load, turn& current);
  void handle(const msg::register_node& request, turn& current);
  void handle(const msg::forget_node& request, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::job_finished& finished, turn& current);
  void handle(const msg::save_ledger& save, turn& current);
  void handle(const msg::settle& request, turn& current);
  void handle(const msg::chains_fed& fed, turn& current);
  void handle(const msg::save_webhook& save, turn& current);
  void handle(const msg::drain& drain, turn& current);

private:
  bool upkeep_due(instant now) const;
  void take_history();
  void start_job(turn& current);
  void announce_pruning(turn& current);
  msg::committed news();
  bool disk_is_news() const;
  void report(write_outcome& done, turn& current);
  void fail(const std::exception_ptr& failure, turn& current);

  std::shared_ptr<storage::writer> store_;
  /// All but history and the ledger, which join it as it starts.
  write_job next_;
  std::deque<msg::decoded_block> history_;
  std::vector<msg::save_ledger> ledger_;
  std::optional<request_id> settling_;
  background_work upgrade_;
  enum class task { nothing, upkeep, committing };
  task running_ = task::nothing;
  /// As last measured, and as last told.
  std::optional<storage::disk_room> disk_;
  std::optional<storage::disk_room> disk_told_;
  std::vector<node_progress> progress_;
  bool more_upkeep_ = true;
  bool in_debt_ = false;
  bool pruning_due_ = false;
  instant last_chain_write_{};
  instant last_upkeep_{};
  bool upkeep_turn_ = false;
  std::optional<msg::drain> draining_;
  std::set<node_id> followed_;
  block_height keep_blocks_;
  bool pruning_announced_ = false;
  bool broken_ = false;
  std::int64_t commits_ = 0;
  std::int64_t upkeep_steps_ = 0;
  result_worker<write_outcome> worker_;
};

}  // namespace dovetail

#pragma once

#include "actors/scheduler/download_board.hpp"
#include "actors/shell/logic.hpp"
#include "config/settings.hpp"

namespace dovetail {

/// Gets each wanted block from the node that will deliver it soonest, and waits for no node.
/// The rules are D1 to D8 in docs/internals/sync.md.
class scheduler final : public actor_logic {
public:
  using accepts = msg::to_scheduler;

  static constexpr duration tick_interval = 100ms;
  static constexpr duration probe_interval = 5s;
  static constexpr duration request_timeout = 5min;
  /// A scanner's answer may be older than a commit, so saved blocks are remembered for a while.
  static constexpr duration saved_memory = 5s;
  static constexpr std::size_t saved_memory_max = 100'000;

  scheduler(const config::scan_settings& scan, const config::download_settings& download);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::set_paused& pause, turn& current);
  void handle(const msg::rescan& rescan, turn& current);
  void handle(const msg::chain_view& view, turn& current);
  void handle(const msg::new_tip& tip, turn& current);
  void handle(const msg::wanted_blocks& wanted, turn& current);
  void handle(const msg::space_granted& granted, turn& current);
  void handle(const msg::block_outcomes& outcomes, turn& current);
  void handle(const msg::blocks_withheld& withheld, turn& current);
  void handle(const msg::block_progress& progress, turn& current);
  void handle(const msg::latency_measured& measured, turn& current);
  void handle(const msg::committed& commit, turn& current);
  void handle(const msg::reach_found& found, turn& current);

private:
  using stage = wanted_block::stage;

  void want(const block_ref& block, const msg::tracked_node& chain, branch_id branch, lane from);
  void requeue(const hash256& hash, instant now);
  void requeue_all(const std::vector<hash256>& hashes, instant now);
  void reassign_chain(const msg::tracked_node& old, block_height fork, const msg::chain_view& view);
  void apply(node_id node, const msg::block_outcome& outcome, instant now);
  void watch_for_stall(block_source& source, turn& current);
  void hedge(block_source& source, turn& current);
  bool update_gaps();
  void flush(turn& current);
  void report(turn& current);
  std::string why_skipped(const block_source& source) const;

  std::int32_t queue_max_;
  duration stall_;
  bool paused_ = false;
  instant last_turn_{};
  msg::chain_view view_;
  std::vector<node_progress> progress_;
  download_board board_;
  /// Batches that arrived before the view that the scanner made them from. They wait for that view,
  /// since by the old one no node would seem to have their blocks.
  std::vector<msg::wanted_blocks> early_batches_;
  std::deque<std::pair<instant, hash256>> saved_;
  gap_tracker gaps_;
  bool gaps_stale_ = false;
  bool resend_gaps_ = true;
  std::vector<msg::node_downloads> reported_;
  bool receiving_ = false;
  ticker ticker_;
};

}  // namespace dovetail

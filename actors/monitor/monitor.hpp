#pragma once

#include <map>
#include <set>

#include "actors/monitor/sync_pace.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// Puts the others' reports together into one status, logs gaps and milestones, and decides when
/// `--until-synced` or `--until-settled` is over.
class monitor final : public actor_logic {
public:
  using accepts = msg::to_monitor;

  static constexpr duration tick_interval = 250ms;
  static constexpr duration progress_log_interval = 10s;
  /// Nodes hear of a burst of blocks at different moments, which is not worth a log line.
  static constexpr duration behind_log_delay = 10s;

  struct options {
    bool until_synced = false;
    duration give_up{};
    bool log_progress = true;
    bool until_settled = false;
    bool feeds_postgres = false;
    bool serves_electrum = false;
    bool has_webhooks = false;
  };
  using observer = std::function<void(const sync_status&)>;

  /// `on_status` is called at each tick, and once more before stopping.
  explicit monitor(const options& chosen, observer on_status = {},
                   std::function<wall_time()> wall_clock = std::chrono::system_clock::now);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override { return to_json(status()); }
  sync_status status() const;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::set_paused& pause, turn& current);
  void handle(const msg::chain_view& view, turn& current);
  void handle(const msg::committed& commit, turn& current);
  void handle(const msg::gap_report& report, turn& current);
  void handle(const msg::prune_report& report, turn& current);
  void handle(const msg::scan_report& report, turn& current);
  void handle(const msg::buffer_report& report, turn& current);
  void handle(const msg::download_report& report, turn& current);
  void handle(const msg::traffic_report& report, turn& current);
  void handle(const msg::mempool_report& report, turn& current);
  void handle(const msg::ledger_report& report, turn& current);
  void handle(const msg::upgrade_report& report, turn& current);
  void handle(const msg::feed_report& report, turn& current);
  void handle(const msg::webhook_report& report, turn& current);
  void handle(const msg::settled& answer, turn& current);

private:
  enum class milestone { none, behind, synced };

  struct watched_node {
    /// The parts that come ready-made from other actors.
    node_status status;
    node_progress progress;
    sync_pace pace;
    std::map<gap_reason, height_set> gaps_logged;
    milestone logged = milestone::none;
    instant last_not_behind{};
  };

  node_standing standing_of(const msg::tracked_node& view) const;
  node_status status_of(const msg::tracked_node& view) const;
  void log_gaps(const msg::tracked_node& view, turn& current);
  void log_milestone(const msg::tracked_node& view, const node_status& node, turn& current);
  void log_progress(const sync_status& status, turn& current);
  void log_background_work(turn& current) const;
  bool has_settled(turn& current);
  void judge_sync(turn& current);
  void publish(const sync_status& status, turn& current);

  options options_;
  observer on_status_;
  std::function<wall_time()> wall_clock_;
  std::optional<msg::chain_view> view_;
  std::map<node_id, watched_node> nodes_;
  sync_status totals_;
  instant now_{};
  instant last_advance_{};
  instant next_progress_log_{};
  /// The sync is over, and these have yet to answer the last request to settle.
  std::optional<std::set<actor_kind>> unsettled_;
  request_id settle_request_;
  std::vector<std::string> settle_problems_;
  bool stopping_ = false;
};

}  // namespace dovetail

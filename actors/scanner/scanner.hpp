#pragma once

#include <map>

#include "actors/scanner/chain_scan.hpp"
#include "actors/shell/logic.hpp"

namespace dovetail {

/// Heads or tails: while it holds the token, finds one chunk of missing blocks on each chain and
/// hands them to the scheduler. The rules are S1 to S11 in docs/internals/sync.md.
class scanner final : public actor_logic {
public:
  using accepts = msg::to_scanner;

  static constexpr duration rest = 500ms;
  static constexpr duration report_interval = 200ms;

  scanner(lane role, const config::scan_settings& scan);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::rescan& rescan, turn& current);
  void handle(const msg::chain_view& view, turn& current);
  void handle(const msg::chunk_token& token, turn& current);
  void handle(const msg::token_epoch& issued, turn& current);
  void handle(const msg::token_wanted& wanted, turn& current);
  void handle(const msg::rest_over& over, turn& current);
  void handle(const msg::missing_found& answer, turn& current);
  void handle(const msg::queue_room& room, turn& current);
  void handle(const msg::gap_report& report, turn& current);

private:
  struct chain {
    msg::tracked_node view;
    chain_scan cursor;
    /// Places left in the scheduler's queue, as of `last_batch`.
    std::int32_t room = 0;
    batch_id last_batch;
    /// What the store is being asked about; emptied if the cursor moves meanwhile.
    height_range window;
  };

  chain_scan first_cursor(const msg::tracked_node& view) const;
  height_range bounds_of(const msg::tracked_node& view) const;
  const height_set& skipped_on(node_id node) const;
  void wake(turn& current);
  void begin_chunk(turn& current);
  bool hand_over(chain& scanned, std::vector<block_ref> missing, turn& current);
  enum class chunk_result { idle, worked };
  void pass_token(chunk_result result, turn& current);

  lane role_;
  config::scan_settings scan_;
  scan_route route_;
  std::map<node_id, chain> chains_;
  std::map<node_id, height_set> skipped_;

  std::optional<msg::chunk_token> token_;
  epoch_id epoch_;
  /// While the token is held, exactly one of these is set.
  request_id resting_;
  request_id asking_;
  std::vector<node_id> asked_;
  /// Something has changed that this scanner has not yet had the token for.
  bool has_news_ = false;
  request_id next_request_ = request_id::first();
  batch_id next_batch_ = batch_id::first();
  std::int64_t chunks_ = 0;
  std::vector<msg::scan_cursor> reported_;
  instant next_report_{};
};

}  // namespace dovetail

#pragma once

#include <variant>

#include "actors/serve/store_news.hpp"
#include "actors/shell/growing_pause.hpp"
#include "actors/shell/logic.hpp"
#include "actors/shell/result_worker.hpp"
#include "storage/postgres/feed_port.hpp"

namespace dovetail {

/// Runs the feed's steps on a thread of its own, and tells the others how far they have come.
///
/// 1. It keeps nothing of a commit but that there was one, so nothing grows while a step hangs.
/// 2. A change to a chain starts a step at once, and any other at the next tick. A step also runs
///    every second, which shows a standby that this feed is alive.
/// 3. A step that fails ends nothing. Its problem is shown, logged once, and tried again.
/// 4. The writer is told what PostgreSQL has, and prunes nothing else.
class postgres_feed final : public actor_logic {
public:
  using accepts = msg::to_postgres_feed;

  static constexpr duration tick_interval = 200ms;
  static constexpr duration step_interval_max = 1s;
  /// A feed whose nodes have followed no tip for this long gives way to a standby.
  static constexpr duration tip_patience = 5s;
  /// A node that is behind may still be syncing itself, unless it has given no block for this long.
  static constexpr duration quiet_time = 1min;

  using step_outcome = std::variant<postgres::step_result, postgres::error>;

  /// `--until-settled` waits for at most `give_up` of failures.
  postgres_feed(std::shared_ptr<postgres::feed_port> feed, result_worker<step_outcome> worker,
                duration give_up)
      : feed_{std::move(feed)}, give_up_{give_up}, worker_{std::move(worker)} {}
  ~postgres_feed() override { feed_->interrupt(); }

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::store_changed& news, turn& current);
  void handle(const msg::status_report& report, turn& current);
  void handle(const msg::job_finished& finished, turn& current);
  void handle(const msg::settle& request, turn& current);

private:
  /// What the actor remembers of the step that is running.
  struct step {
    instant began{};
    std::optional<request_id> answers;
    /// When the store first changed while it ran.
    std::optional<instant> changed_at;
  };

  bool sync_is_over(instant now) const;
  void start_step(turn& current);
  void take_result(const step& done, postgres::step_result& result, turn& current);
  void show(const postgres::step_result& result, turn& current);
  void take_failure(const step& done, const postgres::error& failure, turn& current);
  void answer(const step& done, const std::string& problem, turn& current);
  void measure_lag(instant now);
  void report(turn& current);

  std::shared_ptr<postgres::feed_port> feed_;
  duration give_up_;
  std::optional<step> running_;
  bool is_due_ = true;
  bool store_has_changed_ = false;
  instant last_step_{};
  std::int64_t steps_ = 0;
  growing_pause pause_{250ms, 2s};
  /// For what only an operator can cure.
  growing_pause long_pause_{1s, 15s};
  std::optional<instant> failing_since_;
  /// When the store made the oldest change that PostgreSQL may lack.
  std::optional<instant> lagging_since_;
  std::optional<request_id> settling_;
  std::shared_ptr<const sync_status> sync_;
  instant last_block_{};
  std::optional<instant> last_at_tips_;
  /// Nothing until PostgreSQL has answered.
  std::optional<std::vector<fed_chain>> fed_;
  serve::store_news news_;
  feed_status status_;
  feed_status reported_;
  result_worker<step_outcome> worker_;
};

}  // namespace dovetail

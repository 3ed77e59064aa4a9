#pragma once

#include "actors/shell/growing_pause.hpp"
#include "actors/shell/logic.hpp"
#include "actors/shell/result_worker.hpp"
#include "storage/ledger_build/builder.hpp"

namespace dovetail {

/// Runs the ledger's steps on a thread of its own, and has the writer save what each one makes.
///
/// 1. A step begins only when the change before it is saved, an earlier incarnation's too.
/// 2. It steps after each commit of blocks, every second, and for as long as there is more to do.
/// 3. Answers are right without the ledger, so a step that fails ends nothing. The problem is
///    shown, and the work is taken up again after a growing pause.
class ledger_builder final : public actor_logic {
public:
  using accepts = msg::to_ledger_builder;
  using opener = std::function<std::unique_ptr<ledger::builder>()>;

  static constexpr duration tick_interval = 1s;

  explicit ledger_builder(const actor_setting& setting)
      : open_{setting.world.open_ledger},
        worker_{setting.world, setting.poster_for<ledger_builder>(), worker_priority::low} {}

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::committed& commit, turn& current);
  void handle(const msg::job_finished& finished, turn& current);
  void handle(const msg::ledger_saved& saved, turn& current);
  void handle(const msg::settle& request, turn& current);

private:
  struct step_result {
    /// Handed back for the next step. Null after a failure.
    std::unique_ptr<ledger::builder> builder;
    std::optional<request_id> answers;
    ledger::builder::result result;
    std::string problem;
  };

  void save(std::shared_ptr<const ledger::change> change, turn& current);
  void start_step(turn& current);
  void report(ledger_status status, turn& current);

  opener open_;
  /// Null until it is opened, and while the thread has it.
  std::unique_ptr<ledger::builder> builder_;
  bool running_ = false;
  /// The writer has restarted since the running step began.
  bool running_is_void_ = false;
  request_id next_request_;
  /// What the writer has yet to answer.
  request_id awaited_;
  bool is_due_ = true;
  std::optional<request_id> settling_;
  growing_pause pause_{10s, 1h};
  ledger_status status_;
  std::int64_t steps_ = 0;
  result_worker<step_result> worker_;
};

}  // namespace dovetail

#pragma once

#include <functional>

#include "actors/shell/logic.hpp"
#include "messages/trace/record.hpp"

namespace dovetail {

/// What every actor has around its logic: starting, counting, inspection and failure.
/// It knows nothing of CAF, so the simulation runs the same code.
class actor_runner {
public:
  using factory = std::function<std::unique_ptr<actor_logic>()>;

  /// The surroundings: a mailbox, a clock, and somewhere for the results of a turn to go.
  class outside {
  public:
    virtual ~outside() = default;
    virtual instant now() = 0;
    virtual std::int64_t mailbox_depth() = 0;
    virtual void carry_out(const trace_record& record, const std::vector<log_line>& log) = 0;
  };

  actor_runner(actor_id self, factory make) : self_{self}, make_{std::move(make)} {}

  /// Messages that overtake `start` wait for it. A failure is reported to the supervisor, after
  /// the logic and all that it owns are gone.
  void receive(actor_id from, const message& body, outside& world);

  bool dead() const { return dead_; }
  /// Null unless it is running.
  const actor_logic* logic() const { return logic_.get(); }
  void stop();

private:
  void take_turn(actor_id from, const message& body, outside& world);

  actor_id self_;
  factory make_;
  std::unique_ptr<actor_logic> logic_;
  std::vector<std::pair<actor_id, message>> early_;
  std::int64_t handled_ = 0;
  bool dead_ = false;
};

}  // namespace dovetail

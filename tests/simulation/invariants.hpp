#pragma once

#include <set>

#include "tests/simulation/world/world.hpp"

namespace dovetail::simulation {

class violation : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What must hold after every step of any run. It watches from outside, through the messages, and
/// throws a `violation`.
class invariants {
public:
  explicit invariants(world& watched) : world_{&watched} {}

  void observe(const trace_record& record);
  /// Between steps.
  void check();
  /// Once every node's chain is saved and all is quiet.
  void check_at_rest(std::int32_t nodes);

private:
  void watch_token(const trace_record& record);
  void watch_requests(const trace_record& record);
  void watch_reservations(const trace_record& record);
  const buffer_status* buffer() const;

  world* world_;
  epoch_id epoch_;
  /// Tokens of the latest epoch, on their way or held.
  int travelling_ = 0;
  std::set<actor_id> holders_;
  std::vector<msg::tracked_node> nodes_;
  /// Nodes with a block that was admitted on an offer and has not yet arrived.
  std::set<node_id> arriving_;
};

}  // namespace dovetail::simulation

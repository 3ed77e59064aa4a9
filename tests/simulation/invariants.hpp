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
  /// Once all has been quiet for long enough to save every node's chain.
  void check_at_rest();
  /// The simulated node behind a followed one.
  simnode::node& node_of(const node_progress& stored) const;
  /// Whether it answers a question for its mempool.
  static bool lists_mempool(const simnode::node& node);

private:
  void watch_token(const trace_record& record);
  void watch_requests(const trace_record& record);
  void watch_broadcasts(const trace_record& record);
  void watch_evictions(const trace_record& record);
  void watch_reservations(const trace_record& record);
  void check_node_at_rest(const node_progress& stored, storage::sync_reader& reader);
  const buffer_status* buffer() const;

  world* world_;
  epoch_id epoch_;
  /// Tokens of the latest epoch, on their way or held.
  int travelling_ = 0;
  std::set<actor_id> holders_;
  std::vector<msg::tracked_node> nodes_;
  /// Nodes with a block that was admitted on an offer and has not yet arrived.
  std::set<node_id> arriving_;
  std::map<request_id, msg::broadcast_request> broadcasts_;
};

}  // namespace dovetail::simulation

#pragma once

#include "tests/simulation/world/subscriber.hpp"

namespace dovetail::simulation {

/// A client that keeps subscriptions open through a run, connecting again when it must.
class audience {
public:
  explicit audience(world& host);

  /// Subscribes to questions about a transaction, its inputs and the script that it pays.
  void watch(const simnode::raw_transaction& payment);
  void stay_connected();
  /// Throws a `violation` unless the last result of each subscription is what a query gives now.
  void check_at_rest() const;

private:
  void add(const std::string& fields);

  world* world_;
  std::set<std::string> questions_;
  std::optional<subscriber> client_;
};

}  // namespace dovetail::simulation

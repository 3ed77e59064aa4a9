#pragma once

#include "tests/simulation/world/subscriber.hpp"
#include "tests/simulation/world/wallet.hpp"

namespace dovetail::simulation {

/// A GraphQL client and a wallet that keep subscriptions open through a run, connecting again when
/// they must.
class audience {
public:
  explicit audience(world& host);

  /// Subscribes to questions about a transaction, its inputs and the script that it pays.
  void watch(const simnode::raw_transaction& payment);
  void stay_connected();
  /// Throws a `violation` unless the last result of each subscription is what a query gives now.
  /// A read that fails may end a subscription, with an error.
  void ask_again_after_errors();
  void check_at_rest();

private:
  void add(const std::string& fields);
  int subscribe(const std::string& script);
  void check_wallet();

  world* world_;
  std::set<std::string> questions_;
  std::optional<subscriber> client_;
  /// With the id of the latest subscription to each.
  std::map<std::string, int> scripts_;
  std::optional<wallet> wallet_;
};

}  // namespace dovetail::simulation

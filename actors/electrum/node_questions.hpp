#pragma once

#include "actors/electrum/client_list.hpp"

namespace dovetail::electrum {

/// The methods that only a node can answer, by way of `broadcaster` and `fees`.
class node_questions {
public:
  /// `ids` is shared with the actor's other askers.
  node_questions(client_list& clients, request_id& ids, config::electrum_settings settings,
                 network net)
      : clients_{clients}, ids_{ids}, settings_{std::move(settings)}, net_{std::move(net)} {}

  /// Throws `failure` if it cannot be asked.
  void ask(const request_ptr& asked, node_id node, turn& current);
  /// Gives up on those that were lost with a failed actor.
  void tick(instant now);

  // Each passes over the answers to other servers' questions.
  void take(const msg::broadcast_result& result, instant now);
  void take(const msg::package_result& result, instant now);
  void take(const msg::fee_estimated& estimated, instant now);
  void take(const msg::policy_described& described, instant now);
  void take(const msg::mempool_measured& measured, instant now);

  std::string software() const;

private:
  request_ptr close(request_id id);
  std::string features(const msg::relay_policy& policy) const;

  client_list& clients_;
  request_id& ids_;
  config::electrum_settings settings_;
  network net_;
  /// Oldest first.
  std::map<request_id, request_ptr> open_;
};

}  // namespace dovetail::electrum

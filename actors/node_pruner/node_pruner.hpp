#pragma once

#include "actors/node_pruner/prune_steps.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {

/// Asks pruned nodes by RPC how far down they have blocks, and tells those with `prune_behind` to
/// delete what is safe in the store.
class node_pruner final : public actor_logic {
public:
  using accepts = msg::to_node_pruner;

  static constexpr duration tick_interval = 1s;

  explicit node_pruner(const actor_setting& setting);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::tick& tick, turn& current);
  void handle(const msg::actor_restarted& restarted, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::committed& commit, turn& current);
  void handle(const msg::find_reach& asked, turn& current);
  void handle(const msg::rpc_finished& finished, turn& current);
  void handle(const msg::read_finished& finished, turn& current);

private:
  const config::settings* settings_;
  /// Null if no node has RPC settings.
  std::unique_ptr<rpc_port> rpc_;
  serve::desk store_;
  // These two outlast their nodes' removal, so that each reply finds what waits for it.
  std::map<node_id, rpc_line> lines_;
  std::map<node_id, prune_steps> steps_;
  /// Pruning waits for the first tick, by when the nodes have had time to be connected.
  bool has_begun_ = false;
};

}  // namespace dovetail

#pragma once

#include "actors/fees/fee_advisor.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {

/// Answers any actor's questions about fees, with a `fee_advisor` for each node. Its reads and RPC
/// calls are its own, so that no broadcast waits for them.
class fees final : public actor_logic {
public:
  using accepts = msg::to_fees;

  /// `rpc` may be null if no node has RPC settings.
  fees(const config::settings& settings, std::unique_ptr<rpc_port> rpc, const surroundings& world,
       serve::desk_address::events post)
      : settings_{&settings}, rpc_{std::move(rpc)}, store_{*world.reads, std::move(post)} {}

  void receive(const message& body, turn& current) override {
    dispatch(*this, body, current);
    store_.flush();
  }
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::relay_terms& terms, turn& current);
  void handle(const msg::estimate_fee& asked, turn& current);
  void handle(const msg::describe_policy& asked, turn& current);
  void handle(const msg::measure_mempool& asked, turn& current);
  void handle(const msg::rpc_finished& finished, turn& current);
  void handle(const msg::read_finished& finished, turn& current);

private:
  /// Null unless the node is followed.
  fee_advisor* advisor_of(node_id node);

  const config::settings* settings_;
  std::unique_ptr<rpc_port> rpc_;
  serve::desk store_;
  /// Of the followed nodes.
  std::map<node_id, std::string> names_;
  // These two outlast their nodes' removal, so that each reply finds what waits for it.
  std::map<node_id, rpc_line> lines_;
  std::map<node_id, fee_advisor> advisors_;
};

}  // namespace dovetail

#pragma once

#include <map>

#include "actors/broadcaster/evidence.hpp"
#include "actors/broadcaster/store_watch.hpp"
#include "actors/fees/fee_advisor.hpp"
#include "actors/shell/logic.hpp"
#include "actors/shell/recent_map.hpp"

namespace dovetail {

struct surroundings;

/// Takes transactions from any actor, sends each to its node, and answers with a verdict. It also
/// answers questions about fees, which are the only other use of a node's RPC port.
///
/// A broadcast is looked up in the store, sent by RPC or else P2P, and then looked up again at
/// growing intervals until its `broadcast_evidence` yields a verdict or `verdict_time` is over.
/// Transactions reach a node in the order in which they were asked for.
class broadcaster final : public actor_logic {
public:
  using accepts = msg::to_broadcaster;

  static constexpr std::size_t waiting_max = 1'000;
  static constexpr std::size_t waiting_bytes_max = 16'000'000;
  /// After a burst of `waiting_max`, one is taken in this time: 200 a second.
  static constexpr duration spacing = 5ms;
  static constexpr duration look_interval_min = 4ms;
  static constexpr duration look_interval_max = 250ms;
  /// For the block of a transaction that the node says is mined.
  static constexpr duration block_time = 2s;
  static constexpr std::size_t precedents_max = 1'000;
  static constexpr std::size_t packages_waiting_max = 20;

  /// Verdicts and fees each have their own, so that neither waits for the other.
  struct ports {
    std::unique_ptr<worker_port> worker;
    /// May be null if no node has RPC settings.
    std::unique_ptr<rpc_port> rpc;
  };

  broadcaster(const config::settings& settings, const surroundings& world, ports for_verdicts,
              ports for_fees);

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::broadcast_request& asked, turn& current);
  void handle(const msg::retry_due& due, turn& current);
  void handle(const msg::job_finished& finished, turn& current);
  void handle(const msg::broadcast_answered& answer, turn& current);
  void handle(const msg::parents_requested& requested, turn& current);
  void handle(const msg::transaction_probed& probed, turn& current);
  void handle(const msg::rpc_finished& finished, turn& current);
  void handle(const msg::fee_filter_received& filter, turn& current);
  void handle(const msg::estimate_fee& asked, turn& current);
  void handle(const msg::package_request& asked, turn& current);
  void handle(const msg::describe_policy& asked, turn& current);
  void handle(const msg::measure_mempool& asked, turn& current);
  void handle(const msg::mempool_step_finished& finished, turn& current);
  void handle(const msg::fee_rpc_finished& finished, turn& current);

private:
  struct followed {
    chain_family family = chain_family::bch;
    std::string name;
    /// Into `lines_`.
    rpc_line* rpc = nullptr;
    /// Into `advisors_`.
    fee_advisor* fees = nullptr;
  };

  /// A node, and the hash of a transaction with its witnesses.
  using precedent_key = std::pair<node_id, hash256>;

  struct broadcast {
    msg::broadcast_request asked;
    hash256 txid;
    precedent_key key;
    std::vector<outpoint> inputs;
    instant began{};
    instant deadline{};
    broadcast_evidence evidence;
    bool is_sent = false;
    bool is_on_p2p = false;
    bool is_offered_to_store = false;
    /// There is news since its inputs were last examined.
    bool wants_examining = false;
  };

  std::optional<std::string> obstacle_for(actor_id asker, node_id node) const;
  /// Counts transactions against the rate's limit, unless that is reached.
  std::optional<std::string> pace(std::size_t transactions, instant now);
  std::optional<std::string> obstacle_to(const msg::broadcast_request& asked, instant now);
  broadcast* find(request_id id);
  void look_again(request_id id, broadcast& open);
  void begin_looks();
  void consider(request_id id, broadcast& open, const query::admission& stored, turn& current);
  void send(request_id id, broadcast& open, turn& current);
  void send_by_p2p(request_id id, turn& current);
  void store_what_rpc_took(const broadcast& open, turn& current);
  void send_package(const msg::package_request& asked,
                    const std::vector<mempool_transaction>& members, turn& current);
  void remember(const broadcast& refused, const std::string& reason,
                const query::admission& stored);
  void conclude(request_id id, broadcast_outcome outcome, turn& current);

  const config::settings* settings_;
  std::unique_ptr<rpc_port> rpc_;
  std::unique_ptr<rpc_port> fee_rpc_;
  mempool_meter meter_;
  // These three outlast their nodes' removal, so that each reply meets its own call.
  std::map<node_id, rpc_line> lines_;
  std::map<node_id, rpc_line> fee_lines_;
  std::map<node_id, fee_advisor> advisors_;
  std::map<node_id, followed> nodes_;
  std::map<request_id, broadcast> open_;
  std::size_t open_bytes_ = 0;
  std::set<request_id> due_;
  recent_map<precedent_key, broadcast_evidence::precedent> precedents_{precedents_max};
  std::size_t packages_waiting_ = 0;
  request_id next_ = request_id::first();
  /// When those taken so far would all have been, had they come at `spacing`.
  instant spaced_until_{};
  std::map<verdict, std::int64_t> verdicts_;
  store_watch store_;
};

}  // namespace dovetail

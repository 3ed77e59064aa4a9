#pragma once

#include <map>

#include "actors/broadcaster/evidence.hpp"
#include "actors/broadcaster/fee_check.hpp"
#include "actors/serve/desk.hpp"
#include "actors/shell/recent_map.hpp"
#include "actors/shell/rpc_line.hpp"
#include "actors/shell/setting.hpp"
#include "messages/rpc/replies.hpp"

namespace dovetail {

/// Takes transactions from any actor, sends each to its node, and answers with a verdict.
///
/// A broadcast is looked up in the store, passed by its `fee_check`, sent by RPC or else P2P, and
/// then looked up again at growing intervals until its `broadcast_evidence` yields a verdict or
/// `verdict_time` is over. A parent reaches the node before a child that was asked for after it.
class broadcaster final : public actor_logic {
public:
  using accepts = msg::to_broadcaster;

  static constexpr std::size_t waiting_max = 1'000;
  static constexpr std::size_t waiting_bytes_max = 16'000'000;
  /// After a burst of `waiting_max`, one is taken in this time: 200 a second.
  static constexpr duration spacing = 5ms;
  /// Each input is a look-up, so a transaction counts once more for every this many bytes.
  static constexpr std::size_t bytes_per_spacing = 10'000;
  static constexpr duration look_interval_min = 4ms;
  static constexpr duration look_interval_max = 250ms;
  /// For the store to get a parent that the node may be about to announce.
  static constexpr duration parent_time = 10s;
  /// For the store to get the block of a transaction that the node says is mined.
  static constexpr duration block_time = 2s;
  static constexpr std::size_t precedents_max = 1'000;
  static constexpr std::size_t packages_waiting_max = 20;

  /// `rpc` may be null if no node has RPC settings.
  broadcaster(const config::settings& settings, std::unique_ptr<rpc_port> rpc,
              const surroundings& world, serve::desk_address::events post)
      : settings_{&settings}, rpc_{std::move(rpc)}, store_{*world.reads, std::move(post)} {}

  void receive(const message& body, turn& current) override;
  nlohmann::json state() const override;

  void handle(const msg::start& started, turn& current);
  void handle(const msg::node_added& added, turn& current);
  void handle(const msg::node_removed& removed, turn& current);
  void handle(const msg::relay_terms& terms, turn& current);
  void handle(const msg::broadcast_request& asked, turn& current);
  void handle(const msg::package_request& asked, turn& current);
  void handle(const msg::retry_due& due, turn& current);
  void handle(const msg::read_finished& finished, turn& current);
  void handle(const msg::rpc_finished& finished, turn& current);
  void handle(const msg::broadcast_answered& answer, turn& current);
  void handle(const msg::broadcast_announced& announced, turn& current);
  void handle(const msg::transactions_requested& requested, turn& current);
  void handle(const msg::transaction_probed& probed, turn& current);

private:
  struct followed {
    chain_family family = chain_family::bch;
    std::string name;
    bool rpc_only = false;
    /// Into `lines_`.
    rpc_line* rpc = nullptr;
    msg::relay_terms terms;
    /// Its `sendrawtransaction` has turned out to be older than `maxburnamount`.
    bool lacks_burn_limit = false;
    /// When the log may next say that it will not relay a transaction again.
    instant next_relay_warning{};
  };

  /// A node, and the hash of a transaction with its witnesses.
  using precedent_key = std::pair<node_id, hash256>;

  enum class route {
    /// It is not sent yet.
    none,
    rpc,
    p2p,
    /// Rule M1 forbids sending it, but the store has it, so the node is asked whether it does too.
    withheld,
  };

  struct broadcast {
    msg::broadcast_request asked;
    /// Unset if Dovetail cannot make sense of it, until the node's RPC has taken it.
    std::optional<hash256> txid;
    precedent_key key;
    std::vector<outpoint> inputs;
    instant began{};
    instant deadline{};
    fee_check fee;
    /// Broadcasts that were open when it came, and whose outputs it spends.
    std::vector<request_id> parents;
    /// The parent that the node was last asked for, to work out the fee, and its answer.
    std::optional<hash256> parent_asked;
    std::optional<msg::promptness> parent_denied;
    broadcast_evidence evidence;
    route sent_by = route::none;
    /// Why it is `withheld`, or else why it cannot go by P2P at all.
    std::string objection;
    bool rpc_has_failed = false;
    bool is_offered_to_store = false;
    /// There is news since its inputs were last examined.
    bool wants_examining = false;

    bool is_sent() const { return sent_by == route::rpc || sent_by == route::p2p; }
  };

  /// One broadcast's question to the store, and the answer.
  struct look {
    request_id broadcast;
    node_id node = 0;
    hash256 txid;
    std::vector<outpoint> to_examine;
    std::vector<outpoint> to_value;
  };
  struct look_result {
    request_id broadcast;
    query::admission stored;
    std::vector<query::coin_value> values;
  };

  std::optional<std::string> obstacle_for(actor_id asker, node_id node) const;
  /// Counts transactions against the rate's limit, unless that is reached.
  std::optional<std::string> pace(std::size_t transactions, std::size_t size, instant now);
  std::optional<std::string> obstacle_to(const msg::broadcast_request& asked, instant now);
  void understand(request_id id, broadcast& open);
  broadcast* find(request_id id);
  void look_again(request_id id, broadcast& open);
  void begin_looks();
  void take_look(const look_result& found, turn& current);
  void consider(request_id id, broadcast& open, const query::admission& stored, turn& current);
  void remember(const broadcast& refused, const std::string& reason,
                const query::admission& stored);
  void conclude(request_id id, broadcast_outcome outcome, turn& current);

  // In broadcaster_sending.cpp.
  void try_to_send(request_id id, broadcast& open, turn& current);
  bool awaits_parent(request_id id, broadcast& open, turn& current);
  void withhold(request_id id, broadcast& open, const broadcast_outcome& outcome, turn& current);
  rpc::sending_limits limits_for(const followed& node, bool is_fee_checked) const;
  void send_by_rpc(request_id id, broadcast& open, turn& current);
  void take_rpc_reply(request_id id, const rpc::sending_reply& said, turn& current);
  void store_what_rpc_took(request_id id, const broadcast& open, turn& current);
  void send_by_p2p(request_id id, broadcast& open, turn& current);

  // In broadcaster_packages.cpp.
  void check_next_package();
  void send_package(const msg::package_request& asked,
                    const std::vector<mempool_transaction>& members, turn& current);
  void end_package(const msg::package_request& asked, msg::package_result result, turn& current);

  const config::settings* settings_;
  std::unique_ptr<rpc_port> rpc_;
  serve::desk store_;
  /// They outlast their nodes' removal, so that each reply meets its own call.
  std::map<node_id, rpc_line> lines_;
  std::map<node_id, followed> nodes_;
  std::map<request_id, broadcast> open_;
  std::size_t open_bytes_ = 0;
  /// Those to look up once the looks under way have ended.
  std::set<request_id> due_;
  bool is_looking_ = false;
  recent_map<precedent_key, broadcast_evidence::precedent> precedents_{precedents_max};
  /// The first is being checked.
  std::deque<std::pair<msg::package_request, std::vector<mempool_transaction>>> unchecked_packages_;
  std::size_t packages_waiting_ = 0;
  request_id next_ = request_id::first();
  /// When those taken so far would all have been, had they come at `spacing`.
  instant spaced_until_{};
  std::map<verdict, std::int64_t> verdicts_;
};

}  // namespace dovetail

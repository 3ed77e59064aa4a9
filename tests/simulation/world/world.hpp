#pragma once

#include <deque>
#include <map>

#include "actors/serve/allowances.hpp"
#include "actors/shell/runner.hpp"
#include "actors/shell/setting.hpp"
#include "actors/store_writer/registration.hpp"
#include "actors/webhook/courier.hpp"
#include "messages/trace/file.hpp"
#include "storage/core/sync_reader.hpp"
#include "tests/simulation/world/client_port.hpp"
#include "tests/simulation/world/simulated_reads.hpp"
#include "tools/simnode/node.hpp"
#include "tools/simnode/random.hpp"

namespace dovetail::simulation {

/// The real actors and a real in-memory store, with simulated nodes, on virtual time and one
/// thread. The same seed and calls give the same run.
class world : private actor_host, private actor_runner::outside, private simulated_reads::host {
public:
  explicit world(std::uint64_t seed = 1);
  ~world() override;

  /// Set before `start`.
  run_plan plan;
  /// A message takes up to this long, so only those between one pair of actors keep their order.
  duration jitter{};
  duration commit_time = 2ms;
  /// From a query's snapshot to its answer.
  duration read_time = 1ms;
  read_faults faulty_reads;
  /// With a file, each `start` opens it anew, by the plan as it then is.
  std::filesystem::path database = ":memory:";
  /// Called with each turn, before its messages are sent.
  std::function<void(const trace_record&)> on_turn;

  /// Answers a call to a node's RPC port, given its body.
  std::function<msg::rpc_finished(const nlohmann::json&)> on_rpc;
  /// Answers a webhook's request, given the webhook's name and the event's id and body.
  std::function<webhooks::delivery_result(const std::string&, const std::string&,
                                          const std::string&)>
      on_webhook;

  /// Once running, the node is added as `admin node add` does it. Ids count from 1.
  simnode::node& add_node(const std::string& name, std::shared_ptr<simnode::block_tree> tree,
                          simnode::block_id tip, std::string_view network = "bch-regtest");
  simnode::node& node(node_id id) { return *nodes_.at(id - 1).core; }
  /// A node that was forgotten and added again has a new id in the store.
  simnode::node& node(const std::string& name) {
    return *std::ranges::find(nodes_, name, &simulated_node::name)->core;
  }
  /// An unreachable node drops its peers and refuses new ones.
  void set_reachable(node_id id, bool reachable);

  /// Starts a new process on the same store, ending any earlier one abruptly.
  void start();
  void send(actor_id to, const message& body);
  /// Returns false if the time ran out first.
  bool run_until(const std::function<bool()>& done, duration limit = 60s);
  void run_for(duration time);
  /// The answer to an admin command.
  nlohmann::json ask_admin(const std::vector<std::string>& words);

  /// The listener of the latest `http` actor, which runs if the plan has an address for it.
  const std::shared_ptr<client_port>& http_clients() const { return http_clients_; }
  /// The same for `electrum`, whose settings may have one address.
  const std::shared_ptr<client_port>& electrum_clients() const { return electrum_clients_; }

  instant now() override { return now_; }
  /// The nodes' clock.
  instant time_of(simnode::time_point at) const;
  node_progress progress(node_id id) const { return store_->progress().at(id - 1); }
  /// The node's whole chain is saved, from `floor` up.
  bool synced(node_id id, block_height floor = 0);
  storage::writer& store() { return *store_; }
  /// Null while the actor is down.
  const actor_logic* logic(actor_id who) const;
  /// No message is on its way, timers aside.
  bool quiescent() const { return in_flight_ == 0; }
  const std::optional<msg::stop>& verdict() const { return verdict_; }
  const std::vector<std::string>& log() const { return log_; }
  std::int64_t log_lines_with(std::string_view words) const;

private:
  class socket;
  class worker;
  class calls;
  class courier;
  struct simulated_node {
    std::string name;
    std::unique_ptr<simnode::node> core;
    bool reachable = true;
  };

  void spawn(actor_id who) override;
  void retire(actor_id who) override;
  void finish(const msg::stop& verdict) override { verdict_ = verdict; }
  std::int64_t mailbox_depth() override { return 0; }
  void carry_out(const trace_record& record, const std::vector<log_line>& log) override;
  storage::database& store_connection() override { return store_->connection(); }
  read_faults faults_of_reads() override { return faulty_reads; }
  void after_read(duration more, std::function<void()> end) override;

  void at(instant time, std::function<void()> event);
  void deliver(actor_id from, actor_id to, const message& body, duration delay);
  bool step(instant deadline);
  simnode::time_point node_time() const;

  simnode::random_source random_;
  instant now_{};
  bool is_ending_ = false;
  std::deque<simulated_node> nodes_;
  std::vector<socket*> sockets_;
  std::shared_ptr<storage::writer> store_;
  std::optional<simulated_reads> reads_;
  std::optional<serve::allowances> allowances_;
  surroundings surroundings_;
  std::map<actor_id, std::shared_ptr<actor_runner>> runners_;
  std::multimap<instant, std::function<void()>> events_;
  std::map<std::pair<actor_id, actor_id>, instant> last_delivery_;
  std::int64_t in_flight_ = 0;
  std::optional<msg::stop> verdict_;
  std::shared_ptr<client_port> admin_clients_;
  std::shared_ptr<client_port> http_clients_;
  std::shared_ptr<client_port> electrum_clients_;
  std::vector<std::string> log_;
};

}  // namespace dovetail::simulation

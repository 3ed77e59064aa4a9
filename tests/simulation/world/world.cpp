#include "tests/simulation/world/world.hpp"

#include "config/networks.hpp"
#include "config/serving.hpp"
#include "messages/admin_protocol.hpp"
#include "storage/ledger_build/builder.hpp"

namespace dovetail::simulation {
namespace {

constexpr duration message_time = 20us;
constexpr duration node_clock_offset = 1h;

}  // namespace

/// A node's id is its port.
class world::socket final : public socket_port {
public:
  socket(world& owner, events post) : world_{&owner}, post_{std::move(post)} {
    world_->sockets_.push_back(this);
  }
  ~socket() override {
    close();
    std::erase(world_->sockets_, this);
  }

  void dial(session_id session, const std::string& /*host*/, std::uint16_t port) override {
    close();
    session_ = session;
    simulated_node& target = world_->nodes_.at(port - 1);
    if (!target.reachable) {
      post_(msg::socket_closed{session, "Connection refused"});
      return;
    }
    node_ = target.core.get();
    peer_ = node_->connect();
    reads_allowed_ = 0;
    post_(msg::socket_opened{session});
  }
  void write(bytes data) override {
    if (node_ != nullptr) node_->receive(peer_, data, world_->node_time());
  }
  void read_more() override { ++reads_allowed_; }
  void close() override {
    if (node_ != nullptr) std::exchange(node_, nullptr)->disconnect(peer_);
  }

  std::optional<instant> next_due() const {
    if (node_ == nullptr || reads_allowed_ == 0) return std::nullopt;
    if (node_->closed(peer_)) return world_->now_;
    const auto due = node_->next_due(peer_);
    if (!due) return std::nullopt;
    return *due <= world_->node_time() ? world_->now_ : world_->time_of(*due);
  }

  void pump() {
    bytes data;
    node_->read(peer_, world_->node_time(), data, 1 << 16);
    if (!data.empty()) {
      const auto shared = std::make_shared<const bytes>(std::move(data));
      --reads_allowed_;
      post_(msg::socket_data{session_, std::ssize(*shared), {{shared, shared->data()}}});
    } else if (node_->closed(peer_)) {
      close();
      post_(msg::socket_closed{session_, "closed by the node"});
    }
  }

private:
  world* world_;
  events post_;
  session_id session_;
  simnode::node* node_ = nullptr;
  simnode::session_id peer_ = 0;
  int reads_allowed_ = 0;
};

class world::worker final : public worker_port {
public:
  worker(world& owner, events post) : world_{&owner}, post_{std::move(post)} {}
  ~worker() override {
    if (*job_) std::exchange(*job_, nullptr)();
  }

  void run(std::function<void()> job) override {
    *job_ = std::move(job);
    world_->at(world_->now_ + world_->commit_time, [job = job_, post = post_] {
      if (!*job) return;
      std::exchange(*job, nullptr)();
      post(msg::job_finished{});
    });
  }

private:
  world* world_;
  events post_;
  std::shared_ptr<std::function<void()>> job_ = std::make_shared<std::function<void()>>();
};

class world::calls final : public rpc_port {
public:
  calls(world& owner, events post) : world_{&owner}, post_{std::move(post)} {}

  void call(node_id node, const config::rpc_settings& /*settings*/, std::string body) override {
    auto finished = world_->on_rpc(nlohmann::json::parse(body));
    finished.node = node;
    post_(std::move(finished));
  }

private:
  world* world_;
  events post_;
};

class world::courier final : public webhooks::courier {
public:
  courier(world& owner, std::string name) : world_{&owner}, name_{std::move(name)} {}

  webhooks::delivery_result deliver(const std::string& id, const std::string& body) override {
    return world_->is_ending_ ? webhooks::delivery_result{} : world_->on_webhook(name_, id, body);
  }
  wall_time now() const override { return wall_time{world_->now_}; }
  /// A request that is under way reaches its receiver, though nobody hears the answer.
  void interrupt() override {}

private:
  world* world_;
  std::string name_;
};

world::world(std::uint64_t seed) : random_{seed} {
  plan.decoders = 2;
  plan.settings.networks = config::builtin_networks();
  surroundings_.open_reader = [this] {
    return std::make_unique<storage::sync_reader>(store_->connection());
  };
  surroundings_.make_rpc = [this](rpc_port::events post) {
    return std::make_unique<calls>(*this, std::move(post));
  };
  surroundings_.make_socket = [this](socket_port::events post) {
    return std::make_unique<socket>(*this, std::move(post));
  };
  surroundings_.make_courier = [this](const config::webhook_settings& hook) {
    return std::make_shared<courier>(*this, hook.name);
  };
  surroundings_.open_ledger = [this] {
    return std::make_unique<ledger::builder>(store_->connection(), "", ledger::build_limits{});
  };
  surroundings_.make_worker = [this](worker_port::events post, worker_priority) {
    return std::make_unique<worker>(*this, std::move(post));
  };
  surroundings_.serve_admin = [this](client_events post) {
    return admin_clients_ = std::make_shared<client_port>(std::move(post));
  };
}

world::~world() {
  is_ending_ = true;
  for (auto& [who, runner] : runners_) runner->stop();
}

simnode::node& world::add_node(const std::string& name, std::shared_ptr<simnode::block_tree> tree,
                               simnode::block_id tip, std::string_view network) {
  const auto& params = *config::find_network(network, plan.settings.networks);
  nodes_.push_back({name, std::make_unique<simnode::node>(params, std::move(tree), tip)});
  const auto port = static_cast<std::uint16_t>(nodes_.size());
  plan.settings.nodes.push_back({name, {"simulated", port}, params});
  if (!runners_.empty()) {
    ask_admin({"node", "add", fmt::format("{}:simulated:{}:{}", name, port, network)});
  }
  return *nodes_.back().core;
}

void world::set_reachable(node_id id, bool reachable) {
  nodes_.at(id - 1).reachable = reachable;
  if (!reachable) node(id).drop_peers();
}

void world::start() {
  for (auto& [who, runner] : std::exchange(runners_, {})) runner->stop();
  events_.clear();
  in_flight_ = 0;
  verdict_.reset();
  const bool serves = config::serves_clients(plan.settings);
  http_clients_ = electrum_clients_ = nullptr;
  if (!plan.settings.electrum.empty()) {
    surroundings_.serve_electrum = [this](client_events post) {
      electrum_clients_ = std::make_shared<client_port>(std::move(post));
      return std::vector<std::shared_ptr<net::server_port>>{electrum_clients_};
    };
  }
  if (plan.settings.http.listen) {
    surroundings_.serve_http = [this](client_events post) {
      return http_clients_ = std::make_shared<client_port>(std::move(post));
    };
  }
  if (!store_ || database != ":memory:") {
    surroundings_.store = store_ = nullptr;
    store_ = std::make_shared<storage::writer>(
        database,
        storage::writer_options{.keep_blocks = plan.settings.scan.keep_blocks,
                                .detailed_summaries = serves,
                                .fixed_room = storage::disk_room{.free_bytes = 1LL << 40}});
  }
  surroundings_.store = store_;
  for (const auto& hook : plan.settings.webhooks) store_->note_fed({.follower = hook.name});
  surroundings_.reads = &reads_.emplace(static_cast<simulated_reads::host&>(*this), random_);
  surroundings_.allowances = &allowances_.emplace();
  spawn(to::supervisor);
  send(to::supervisor, msg::start{.nodes = register_nodes(*store_, plan.settings)});
}

void world::spawn(actor_id who) {
  auto& slot = runners_[who];
  slot = std::make_shared<actor_runner>(who, [this, who] {
    const std::weak_ptr<actor_runner> own = runners_.at(who);
    const auto post = [this, who, own](const message& body) {
      if (const auto runner = own.lock(); runner && !runner->dead()) deliver(who, who, body, {});
    };
    return make_logic({who, plan, surroundings_, this, post});
  });
}

void world::retire(actor_id who) { runners_.extract(who).mapped()->stop(); }

void world::send(actor_id to, const message& body) { deliver(to, to, body, {}); }

void world::at(instant time, std::function<void()> event) {
  events_.emplace(time, std::move(event));
}

void world::after_read(duration more, std::function<void()> end) {
  // So that jobs can end in another order than that of their snapshots.
  const duration lateness{random_.below(jitter.count() + 1)};
  at(now_ + read_time + more + lateness, std::move(end));
}

void world::deliver(actor_id from, actor_id to, const message& body, duration delay) {
  const auto runner = runners_.find(to);
  if (runner == runners_.end()) return;
  const bool timer = delay > duration::zero();
  instant time = now_ + delay + message_time;
  if (!timer) {
    // Mostly prompt and now and then very late, as on a busy machine.
    const duration bound = random_.percent(10) ? jitter : jitter / 20;
    time += duration{random_.below(bound.count() + 1)};
    instant& last = last_delivery_[{from, to}];
    time = last = std::max(time, last);
    ++in_flight_;
  }
  at(time, [this, runner = runner->second, from, body, timer] {
    if (!timer) --in_flight_;
    runner->receive(from, body, *this);
  });
}

void world::carry_out(const trace_record& record, const std::vector<log_line>& log) {
  for (const auto& line : log) log_.push_back(line.text);
  if (on_turn) on_turn(record);
  for (const auto& sent : record.sent) deliver(record.actor, sent.to, sent.body, sent.delay);
}

bool world::step(instant deadline) {
  socket* readable = nullptr;
  instant next = events_.empty() ? instant::max() : events_.begin()->first;
  for (socket* candidate : sockets_) {
    const auto due = candidate->next_due();
    if (!due || *due >= next) continue;
    next = *due;
    readable = candidate;
  }
  if (next > deadline || verdict_) return false;
  now_ = std::max(now_, next);
  if (readable != nullptr) {
    readable->pump();
  } else {
    events_.extract(events_.begin()).mapped()();
  }
  return true;
}

bool world::run_until(const std::function<bool()>& done, duration limit) {
  const instant deadline = now_ + limit;
  while (!done()) {
    if (step(deadline)) continue;
    if (!verdict_) now_ = deadline;
    return false;
  }
  return true;
}

void world::run_for(duration time) {
  run_until([] { return false; }, time);
}

nlohmann::json world::ask_admin(const std::vector<std::string>& words) {
  run_until([&] { return logic(to::admin) != nullptr; });
  const auto port = admin_clients_;
  const client_id client = port->connect();
  port->tell(
      client,
      net::text{admin_protocol::line_of({{"version", admin_protocol::version}, {"words", words}})});
  run_until([&] { return !port->of(client).texts.empty(); });
  return nlohmann::json::parse(port->of(client).texts.at(0));
}

simnode::time_point world::node_time() const {
  return simnode::time_point{now_ + node_clock_offset};
}

instant world::time_of(simnode::time_point at) const {
  return std::chrono::ceil<instant>(at.time_since_epoch()) - node_clock_offset;
}

bool world::synced(node_id id, block_height floor) {
  const auto all = store_->progress();
  if (std::ssize(all) < id) return false;
  const node_progress& stored = all[id - 1];
  const simnode::node& followed = node(id);
  return stored.tip.hash == followed.tree()[followed.tip()].hash &&
         stored.saved.missing_from({floor, followed.height()}).empty();
}

const actor_logic* world::logic(actor_id who) const {
  const auto runner = runners_.find(who);
  return runner == runners_.end() ? nullptr : runner->second->logic();
}

std::int64_t world::log_lines_with(std::string_view words) const {
  return std::ranges::count_if(log_,
                               [&](const auto& line) { return line.find(words) != line.npos; });
}

}  // namespace dovetail::simulation

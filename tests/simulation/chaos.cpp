#include "tests/simulation/chaos.hpp"

#include "tests/simulation/audience.hpp"
#include "tests/simulation/invariants.hpp"
#include "tests/simulation/shop.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::simulation {
namespace {

constexpr std::int64_t large_block_bytes = 60'000;
constexpr int faults_per_run = 28;

class chaos {
public:
  explicit chaos(std::uint64_t seed)
      : random_{seed}, cash_{"bch-regtest", seed}, lite_{"ltc-regtest", seed}, world_{seed} {
    config::settings& settings = world_.plan.settings;
    settings.buffer.target_bytes = one_of({50'000, 200'000, 64'000'000});
    settings.scan.chunk_blocks = one_of({3, 20, 1000});
    settings.scan.recent_blocks = one_of({1, 10, 288});
    if (random_.percent(30)) settings.scan.tails_order = config::scan_order::newest_first;
    settings.mempool.reconcile = 5s;
    world_.plan.decoders = one_of({1, 3});
    world_.jitter = one_of<duration>({0ms, 2ms, 50ms});
    world_.commit_time = one_of<duration>({1ms, 40ms});

    world_.read_time = one_of<duration>({1ms, 200ms});
    if (random_.percent(50)) {
      world_.faulty_reads = {.sluggish = one_of({0, 50}),
                             .slow = one_of({0, 10, 60}),
                             .failing = one_of({0, 10}),
                             .slow_time = one_of<duration>({10ms, 1s})};
    }
    if (random_.percent(30)) audience_.emplace(world_);
    if (random_.percent(15)) {
      world_.database = folder_.emplace() / "chain.db";
      choose_keep_blocks();
    }
    add_nodes();
    // A run that is down for longer than `keep_blocks` reaches never fetches what a webhook lacks.
    if (seed % 8 == 0 && !folder_) open_shop(seed);
  }

  void run(const std::filesystem::path& trace_file) {
    std::optional<trace::recorder> recorder;
    if (!trace_file.empty())
      recorder.emplace(trace::recording_options{trace_file}, plan_to_json(world_.plan));
    world_.on_turn = [&](const trace_record& record) {
      if (recorder) recorder->add(record);
      invariants_.observe(record);
    };
    world_.start();
    for (int i = 0; i < faults_per_run; ++i) {
      advance(one_of<duration>({100us, 3ms, 40ms, 400ms, 2500ms}));
      cause_something(static_cast<node_id>(1 + random_.below(nodes_)));
    }
    for (node_id id = 1; id <= nodes_; ++id) heal(id);
    world_.faulty_reads.failing = 0;
    if (shop_) shop_->failing_percent = 0;
    // Long enough for a back-off, a gap's retry and two listings to follow one another.
    advance(25s);
    if (audience_) audience_->ask_again_after_errors();
    // A node does not ask for what it has refused since its last block, which hides an eviction.
    for (node_id id = 1; id <= nodes_; ++id) world_.node(id).forget_refusals();
    advance(75s);
    if (mine_where_catching_up()) advance(100s);
    // Whatever a node has punished is left alone for minutes, as is one that hung up ungreeted, or
    // by chance just as an upload limit would make it. A second connection that fails rests for
    // one.
    const bool paused = !punishing_.empty() || world_.log_lines_with("The next try is in") > 0 ||
                        world_.log_lines_with("maxuploadtarget") > 0 ||
                        world_.log_lines_with("second connection") > 0;
    for (int minutes = 0; paused && minutes < 30 && !is_at_rest(); ++minutes) advance(1min);
    check_at_rest();
    check_sending_again(1);
  }

private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  void open_shop(std::uint64_t seed) {
    config::webhook_settings& hook = shop_.emplace(world_, seed).hook();
    hook.nodes = {"n1"};
    hook.spends = random_.percent(50);
    shop_->failing_percent = one_of({0U, 30U});
    for (std::uint64_t number = 0; number < 20; ++number)
      shop_->list(simnode::address_script(number));
  }

  void choose_keep_blocks() { world_.plan.settings.scan.keep_blocks = one_of({5, 15, 15, 0}); }

  void add_nodes() {
    // A few blocks make a week, past which an upload target binds.
    cash_.set_clock({.spacing = 12h});
    const bool with_pruned = random_.percent(25);
    // A reindex counts as catching up only on a long chain.
    const int length = random_.percent(3) ? 1'010 : with_pruned ? 310 : 20;
    auto tip = cash_.extend(cash_.extend(simnode::genesis_id, length), 10, {.transactions = 3});
    tip = cash_.extend(tip, one_of({0, 2}), {.bytes = large_block_bytes});
    const auto add = [&](simnode::miner& chain, simnode::block_id end, const char* network) {
      auto& node = world_.add_node(fmt::format("n{}", ++nodes_), chain.tree(), end, network);
      node.acts.readmits_transactions = true;
      node.acts.judges_transactions = true;
      node.acts.serves_after_eviction = true;
      if (random_.percent(40)) choose_permissions(node);
      slow_down(node);
    };
    for (int left = one_of({1, 2, 3}); left > 0; --left) add(cash_, tip, "bch-regtest");
    if (with_pruned && random_.percent(40)) {
      world_.node(1).acts.snapshot_height = 15;
      punishing_.insert(1);
    }
    if (with_pruned) {
      add(cash_, tip, "bch-regtest");
      world_.node(nodes_).acts.pruned = true;
      world_.node(nodes_).acts.first_on_disk = one_of({0, 15});
    }
    // This network shares its genesis block with the first, and may share any other.
    if (random_.percent(15)) add(cash_, cash_.extend(tip, 2), "btc-regtest");
    if (random_.percent(20))
      add(lite_, lite_.extend(lite_.extend(simnode::genesis_id, 20), 10, {.transactions = 2}),
          "ltc-regtest");
  }

  /// They stay for the whole run, since evictions take longer to show than the faults last.
  void choose_permissions(simnode::node& node) {
    node.acts.granted = {.noban = random_.percent(60),
                         .mempool = random_.percent(40),
                         .relay = random_.percent(50),
                         .forcerelay = random_.percent(30)};
    node.acts.relay_delay = one_of<duration>({0ms, 3s});
    node.acts.bloom_service = !(node.acts.granted.noban || node.acts.granted.mempool);
  }

  /// Rule M3, once all is quiet: a transaction that a full mempool has evicted is not accepted.
  void check_sending_again(node_id id) {
    simnode::node& node = world_.node(id);
    const auto waiting = node.pool().transactions();
    // With neither a listing nor a fee filter, nothing shows that a served transaction has gone.
    if (waiting.empty() || (!invariants::lists_mempool(node) && node.acts.granted.forcerelay))
      return;
    node.pool().evict(waiting.front().txid);
    node.set_mempool_minimum(8'000'000);
    advance(2s);
    const auto verdict = world_.ask_admin({"broadcast", to_hex(waiting.front().raw), "n1"});
    if (verdict["result"]["verdict"] == "accepted" && !node.pool().find(waiting.front().txid))
      throw violation{"an evicted transaction was called accepted"};
  }

  simnode::miner& miner_of(const simnode::node& node) {
    return &node.tree() == cash_.tree().get() ? cash_ : lite_;
  }

  void advance(duration time) {
    const auto look = [&] {
      invariants_.check();
      if (audience_) audience_->stay_connected();
      return false;
    };
    world_.run_until(look, time);
  }

  void check_at_rest() {
    if (world_.verdict()) throw violation{"the run ended: " + world_.verdict()->problems.at(0)};
    invariants_.check_at_rest();
    if (audience_) audience_->check_at_rest();
    if (shop_) shop_->check_against_stream();
    for (node_id id = 1; id <= nodes_; ++id) {
      const simnode::node& node = world_.node(id);
      if (node.acts.pruned || punishing_.contains(id) || node.log.forbidden.empty()) continue;
      throw violation{"a node had to drop the connection: " + node.log.forbidden.front()};
    }
  }

  bool is_at_rest() {
    try {
      check_at_rest();
    } catch (const violation&) {
      return false;
    }
    return true;
  }

  void slow_down(simnode::node& node) {
    node.acts.latency = one_of<duration>({0ms, 5ms, 300ms});
    node.acts.bytes_per_second = one_of({0, 0, 100'000});
  }

  void heal(node_id id) {
    simnode::node& node = world_.node(id);
    if (node.reindexing()) node.reindex_to(std::numeric_limits<block_height>::max());
    node.load_mempool();
    const simnode::behaviour before = node.acts;
    node.acts = {.pruned = before.pruned,
                 .first_on_disk = before.first_on_disk,
                 .granted = before.granted,
                 .bloom_service = !(before.granted.noban || before.granted.mempool),
                 .relay_delay = before.relay_delay,
                 .readmits_transactions = true,
                 .judges_transactions = true,
                 .serves_after_eviction = true};
    node.set_mempool_minimum(0);
    // Such settings change only by a restart.
    if (before.whitelisted || before.blocks_only || before.bloom_service != node.acts.bloom_service)
      node.drop_peers();
    world_.set_reachable(id, true);
  }

  /// By rule V4, a node that both reindexed and rewound is catching up until its next block.
  bool mine_where_catching_up() {
    bool mined = false;
    for (const node_progress& stored : world_.store().progress()) {
      if (!stored.followed || !stored.condition.catching_up) continue;
      simnode::node& node = invariants_.node_of(stored);
      if (node.height() >= stored.tip.height) continue;
      node.set_tip(miner_of(node).extend(node.tip(), 1));
      mined = true;
    }
    return mined;
  }

  /// The states that people run nodes in.
  void change_state(node_id id) {
    simnode::node& node = world_.node(id);
    const auto punish = [&](auto& setting, auto value) {
      punishing_.insert(id);
      setting = value;
    };
    const std::vector<std::function<void()>> events{
        [&] { node.restart(); },
        [&] { node.load_mempool(1); },
        [&] { node.start_reindex(); },
        [&] { node.silence_links(); },
        [&] {
          punish(node.acts.upload,
                 one_of({simnode::upload_target::no_old_blocks, simnode::upload_target::spent}));
        },
        [&] { punish(node.acts.connections_max, 1); },
        [&] { node.set_mempool_minimum(30'000); },
        [&] {
          punish(node.acts.blocks_only, true);
          node.drop_peers();
        },
        [&] {
          punish(node.acts.bloom_service, false);
          node.acts.whitelisted = random_.percent(50);
          node.drop_peers();
        }};
    events[random_.below(events.size())]();
  }

  /// The last node comes and goes.
  void steer() {
    if (nodes_ == 1) return;
    const config::node_settings& last = world_.plan.settings.nodes.back();
    const auto entry = fmt::format("{}:simulated:{}:{}", last.name, nodes_, last.network.name);
    auto words = one_of<std::vector<std::string>>(
        {{"node", "remove", last.name}, {"node", "forget", last.name}, {"node", "add", entry}});
    world_.send(to::admin, msg::admin_request{{}, std::move(words)});
  }

  void restart_dovetail() {
    if (folder_) choose_keep_blocks();
    world_.start();
  }

  void pay(simnode::node& node) {
    std::vector<simnode::raw_transaction> payments;
    try {
      payments = miner_of(node).loose_payments(node.tip(), 3);
    } catch (const std::logic_error&) {
      // A short chain can run out of coins.
      return;
    }
    if (audience_ && !payments.empty()) audience_->watch(payments.front());
    if (shop_ && !payments.empty())
      shop_->list(transaction_view{payments.front().raw}.outputs().front().script);
    node.add_transactions(payments);
  }

  /// A spend of any coinbase, spent or not and perhaps without its change; or a transaction
  /// that the node holds, or its rival.
  void broadcast(node_id id) {
    simnode::node& node = world_.node(id);
    const auto& source = node.tree()[node.chain()[1 + random_.below(node.height())]];
    const transaction coinbase = block::parse(source.raw).transactions.at(0);
    const std::int64_t value = coinbase.outputs.at(0).value;
    const std::int64_t fee = one_of<std::int64_t>({1'000, 1'000, value / 2});
    simnode::raw_transaction chosen =
        transaction{.inputs = {{{coinbase.txid(), 0}, {1, 1}}},
                    .outputs = {{value - fee, simnode::address_script(1)}}};
    if (const auto waiting = node.pool().transactions(); !waiting.empty() && random_.percent(50)) {
      chosen = random_.percent(50) ? waiting.front() : miner_of(node).replacement(waiting.front());
    }
    world_.send(to::admin,
                msg::admin_request{{}, {"broadcast", to_hex(chosen.raw), fmt::format("n{}", id)}});
  }

  void cause_something(node_id id) {
    simnode::node& node = world_.node(id);
    if (node.reindexing())
      return random_.percent(50) ? heal(id) : node.reindex_to(node.height() + 9);
    simnode::miner& miner = miner_of(node);
    const auto below_tip = [&](std::uint64_t most) {
      return std::max<block_height>(25, node.height() - 1 - static_cast<int>(random_.below(most)));
    };
    const auto fork = [&] { return miner.tree()->ancestor(node.tip(), below_tip(6)); };
    const std::vector<std::function<void()>> events{
        [&] {
          node.set_tip(miner.extend(node.tip(), one_of({1, 1, 12})));
        },
        [&] { node.set_tip(miner.extend(node.tip(), 1, {.bytes = large_block_bytes})); },
        [&] {
          node.set_tip(miner.extend(fork(), one_of({1, 8})));
        },
        [&] { node.rewind(fork()); },
        [&] {
          const simnode::node& other = world_.node(static_cast<node_id>(1 + random_.below(nodes_)));
          if (&other.tree() == &node.tree() && !other.reindexing()) node.set_tip(other.tip());
        },
        [&] {
          node.push_block(miner.extend(node.tip(), one_of({1, 3})));
        },
        [&] { node.drop_peers(); },
        [&] { world_.set_reachable(id, false); },
        [&] { node.acts.frozen = true; },
        [&] { node.acts.hang_after_blocks = std::ssize(node.log.served) + 2; },
        [&] { node.acts.withheld.insert(below_tip(30)); },
        [&] {
          node.acts.misbehaves =
              one_of({simnode::fault::bad_merkle_root, simnode::fault::truncated_message});
        },
        [&] { slow_down(node); },
        [&] { heal(id); },
        [&] { heal(id); },
        [&] { pay(node); },
        [&] { broadcast(id); },
        [&] { pay(node); },
        [&] { change_state(id); },
        [&] { change_state(id); },
        [&] { steer(); },
        [&] { steer(); },
        [&] { change_mempool(node); },
        [&] { kill_an_actor(id); },
        [&] { kill_an_actor(id); },
        [&] { kill_an_actor(id); },
        [&] {
          if (random_.percent(folder_ ? 100 : 30)) restart_dovetail();
        }};
    events[random_.below(events.size())]();
  }

  void change_mempool(simnode::node& node) {
    const auto waiting = node.pool().transactions();
    if (waiting.empty()) return;
    switch (random_.below(3)) {
      case 0:
        node.pool().evict(waiting.front().txid);
        break;
      case 1:
        node.add_transaction(miner_of(node).replacement(waiting.front()));
        break;
      default:
        node.set_tip(miner_of(node).extend_with(node.tip(), waiting));
    }
  }

  void kill_an_actor(node_id id) {
    auto victim = one_of<actor_id>({to::chain_tracker, to::heads_scanner, to::tails_scanner,
                                    to::scheduler, to::block_buffer, to::mempool_tracker,
                                    to::monitor, to::decoder(1), to::store_writer, to::store_reader,
                                    to::connection(id), to::admin, to::publisher, to::http,
                                    to::broadcaster, to::electrum, to::fees, to::node_pruner});
    if (shop_ && random_.percent(40)) victim = to::webhook;
    if (++deaths_[victim] <= 4) world_.send(victim, msg::crash{});
  }

  simnode::random_source random_;
  simnode::miner cash_;
  simnode::miner lite_;
  std::optional<test::scratch_directory> folder_;
  world world_;
  invariants invariants_{world_};
  std::optional<audience> audience_;
  std::optional<shop> shop_;
  std::int32_t nodes_ = 0;
  /// Those that have been in a state in which they hang up on some requests.
  std::set<node_id> punishing_;
  std::map<actor_id, int> deaths_;
};

}  // namespace

std::optional<std::string> run_chaos(std::uint64_t seed, const std::filesystem::path& trace) {
  try {
    chaos{seed}.run(trace);
  } catch (const violation& problem) {
    return problem.what();
  }
  return std::nullopt;
}

}  // namespace dovetail::simulation

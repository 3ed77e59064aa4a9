#include "tests/simulation/chaos.hpp"

#include "tests/simulation/invariants.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::simulation {
namespace {

constexpr std::int64_t large_block_bytes = 60'000;
constexpr int faults_per_run = 24;

class chaos {
public:
  explicit chaos(std::uint64_t seed) : random_{seed}, miner_{"bch-regtest", seed}, world_{seed} {
    config::settings& settings = world_.plan.settings;
    settings.buffer.target_bytes = one_of({50'000, 200'000, 64'000'000});
    settings.scan.chunk_blocks = one_of({3, 20, 1000});
    settings.scan.recent_blocks = one_of({1, 10, 288});
    if (random_.percent(30)) settings.scan.tails_order = config::scan_order::newest_first;
    settings.mempool.reconcile = 5s;
    world_.plan.decoders = one_of({1, 3});
    world_.jitter = one_of<duration>({0ms, 2ms, 50ms});
    world_.commit_time = one_of<duration>({1ms, 40ms});

    const bool with_pruned = random_.percent(25);
    auto tip = miner_.extend(simnode::genesis_id, with_pruned ? 310 : 20);
    tip = miner_.extend(tip, 10, {.transactions = 3});
    tip = miner_.extend(tip, one_of({0, 2}), {.bytes = large_block_bytes});
    nodes_ = one_of({1, 2, 3}) + (with_pruned ? 1 : 0);
    for (node_id id = 1; id <= nodes_; ++id) {
      auto& node = world_.add_node(fmt::format("n{}", id), miner_.tree(), tip);
      node.acts.pruned = with_pruned && id == nodes_;
      node.acts.readmits_transactions = true;
      slow_down(node);
    }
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
    // Long enough for a back-off, a gap's retry and an eviction to follow one another.
    advance(50s);
    if (world_.verdict()) throw violation{"the run ended: " + world_.verdict()->problems.at(0)};
    invariants_.check_at_rest(nodes_);
  }

private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[random_.below(choices.size())];
  }

  void advance(duration time) {
    world_.run_until([&] { return invariants_.check(), false; }, time);
  }

  void slow_down(simnode::node& node) {
    node.acts.latency = one_of<duration>({0ms, 5ms, 300ms});
    node.acts.bytes_per_second = one_of({0, 0, 100'000});
  }

  void heal(node_id id) {
    simnode::behaviour& acts = world_.node(id).acts;
    acts = {.pruned = acts.pruned, .readmits_transactions = true};
    world_.set_reachable(id, true);
  }

  void cause_something(node_id id) {
    simnode::node& node = world_.node(id);
    const auto below_tip = [&](std::uint64_t most) {
      return std::max<block_height>(25, node.height() - 1 - static_cast<int>(random_.below(most)));
    };
    const auto fork = [&] { return miner_.tree()->ancestor(node.tip(), below_tip(6)); };
    const std::vector<std::function<void()>> events{
        [&] {
          node.set_tip(miner_.extend(node.tip(), one_of({1, 1, 12})));
        },
        [&] { node.set_tip(miner_.extend(node.tip(), 1, {.bytes = large_block_bytes})); },
        [&] {
          node.set_tip(miner_.extend(fork(), one_of({1, 8})));
        },
        [&] { node.rewind(fork()); },
        [&] { node.set_tip(world_.node(1 + random_.below(nodes_)).tip()); },
        [&] {
          node.push_block(miner_.extend(node.tip(), one_of({1, 3})));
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
        [&] { node.add_transactions(miner_.loose_payments(node.tip(), 3)); },
        [&] { change_mempool(node); },
        [&] { kill_an_actor(id); },
        [&] { kill_an_actor(id); },
        [&] { kill_an_actor(id); },
        [&] {
          if (random_.percent(30)) world_.start();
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
        node.add_transaction(miner_.replacement(waiting.front()));
        break;
      default:
        node.set_tip(miner_.extend_with(node.tip(), waiting));
    }
  }

  void kill_an_actor(node_id id) {
    const auto victim =
        one_of<actor_id>({to::chain_tracker, to::heads_scanner, to::tails_scanner, to::scheduler,
                          to::block_buffer, to::mempool_tracker, to::monitor, to::decoder(1),
                          to::store_writer, to::store_reader, to::connection(id), to::admin});
    if (++deaths_[victim] <= 4) world_.send(victim, msg::crash{});
  }

  simnode::random_source random_;
  simnode::miner miner_;
  world world_;
  invariants invariants_{world_};
  std::int32_t nodes_ = 0;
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

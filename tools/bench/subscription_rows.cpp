// 2,000 subscriptions on quiet scripts, while 100 transactions a second pay others.

#include "tools/bench/live_run.hpp"
#include "tools/rig/test_client.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr int subscribing_sockets = 20;
constexpr int subscriptions_each = 100;
constexpr int payments_per_second = 100;
constexpr int seconds_per_phase = 20;

bytes quiet_script(int number) { return simnode::address_script(1'000'000'000 + number); }

void subscribe_all(std::deque<rig::test_client>& clients, std::uint16_t port) {
  for (int socket = 0; socket < subscribing_sockets; ++socket) {
    auto& client = clients.emplace_back(port);
    client.upgrade("/v1/graphql", "graphql-transport-ws");
    client.send_text(R"({"type":"connection_init"})");
    client.read_frame();
    for (int i = 0; i < subscriptions_each; ++i) {
      const auto query = fmt::format(
          R"(subscription {{ output(where: {{locking_bytecode: {{_eq: "\\x{}"}}, _not: {{spent_by: {{}}}}}}) {{ transaction_hash value_satoshis }} }})",
          to_hex(quiet_script(socket * subscriptions_each + i)));
      client.send_text(
          nlohmann::json{{"type", "subscribe"}, {"id", i}, {"payload", {{"query", query}}}}.dump());
      if (client.read_frame().payload.find(R"("output":[])") == std::string::npos)
        throw std::runtime_error{"a subscription was refused"};
    }
  }
}

void measure_subscriptions(context& bench) {
  using namespace std::chrono_literals;
  simnode::miner chain{"bch-regtest"};
  const auto tip = chain.extend(simnode::genesis_id, 40, {.transactions = 2500});
  const auto payments = chain.loose_payments(tip, 3 * seconds_per_phase * payments_per_second);
  simnode::server node{simnode::network_named("bch-regtest"), chain.tree(), tip};
  const auto port = simnode::unused_port();
  live_run run{bench.fresh_database(),
               {node.node_argument("only")},
               fmt::format("[http]\nlisten = {}", port)};
  run.await_saved(1, tip + 1);
  std::this_thread::sleep_for(5s);

  std::jthread payer{[&](const std::stop_token& stop) {
    auto due = std::chrono::steady_clock::now();
    for (auto next = payments.begin(); next != payments.end() && !stop.stop_requested(); ++next) {
      std::this_thread::sleep_until(due += 1'000'000us / payments_per_second);
      node.with([&](simnode::node& core) { core.add_transaction(*next); });
    }
  }};
  const auto percent_of_a_core = [&] {
    const double before = run.process.cpu_seconds();
    std::this_thread::sleep_for(std::chrono::seconds{seconds_per_phase - 5});
    return (run.process.cpu_seconds() - before) * 100 / (seconds_per_phase - 5);
  };
  const double without = percent_of_a_core();
  std::deque<rig::test_client> clients;
  subscribe_all(clients, port);
  std::this_thread::sleep_for(1s);
  const double with = percent_of_a_core();
  bench.add({"2,000 quiet subscriptions at 100 transactions a second",
             fmt::format("{:.1f}% of a core in all, {:.1f}% without them", with, without),
             "under 5%",
             with < 5,
             {{"with_percent", with}, {"without_percent", without}}});

  std::vector<double> delays;
  simnode::random_source random{1};
  for (std::uint32_t i = 0; i < 100; ++i) {
    std::this_thread::sleep_for(random.below(100) * 1ms);
    const int paid = static_cast<int>(i) * subscribing_sockets;
    const transaction payment{.inputs = {{{chain[tip].hash, i}}},
                              .outputs = {{1000, quiet_script(paid)}}};
    const stopwatch clock;
    node.with([&](simnode::node& core) { core.add_transaction(payment); });
    const auto heard = clients[paid / subscriptions_each].read_frame().payload;
    if (heard.find(payment.txid().hex()) == std::string::npos)
      throw std::runtime_error{"the wrong subscription was told"};
    delays.push_back(clock.seconds() * 1e3);
  }
  const double slow = quantile(delays, 0.95);
  bench.add({"One of them is paid: from the node's mempool to the client",
             fmt::format("{:.0f} ms at the median, {:.0f} ms at p95", median(delays), slow),
             "within 100 ms at p95",
             slow <= 100,
             {{"median_ms", median(delays)}, {"p95_ms", slow}}});
}

const group subscription_group{"subscriptions", 72, measure_subscriptions};

}  // namespace
}  // namespace dovetail::bench

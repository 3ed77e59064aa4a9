// Streams of payments to 100,000 addresses: catching up, and following 1,000 transactions a second,
// alone and beside the other two protocols.

#include <future>

#include "messages/chain/address.hpp"
#include "tools/bench/electrum_client.hpp"
#include "tools/bench/live_run.hpp"
#include "tools/rig/http_exchange.hpp"
#include "tools/rig/test_client.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::bench {
namespace {

constexpr std::uint64_t till_count = 100'000;
constexpr int resumed_blocks = 1000;
constexpr int till_payments_per_block = 20;
constexpr int till_payments_per_second = 1000;
constexpr int paying_seconds = 20;

bytes till_script(std::uint64_t number) {
  return simnode::address_script(2'000'000'000 + number % till_count);
}

std::vector<std::string> till_addresses(std::uint64_t count) {
  std::vector<std::string> all;
  for (std::uint64_t number = 0; number < count; ++number) {
    all.push_back(*script_to_address(till_script(number), simnode::network_named("bch-regtest")));
  }
  return all;
}

transaction till_payment(std::uint32_t number) {
  constexpr std::size_t signature_and_key_bytes = 107;
  return {.inputs = {{{sha256(as_byte_view(std::to_string(number))), 0},
                      bytes(signature_and_key_bytes, 1)}},
          .outputs = {{number, till_script(std::uint64_t{number} * 7919)},
                      {1000, simnode::address_script(3'000'000'000 + number)}}};
}

/// Mainnet's shape, but for blocks of a thousandth of `transactions`.
chain_recipe till_chain(std::int64_t transactions) {
  chain_recipe recipe = chain_recipe::mainnet_shape(transactions);
  recipe.name = "tills";
  recipe.blocks = resumed_blocks + 10;
  recipe.each = {.transactions = transactions / resumed_blocks};
  recipe.extras = [](block_height height) {
    std::vector<simnode::raw_transaction> made;
    for (int i = 0; i < till_payments_per_block; ++i) {
      made.emplace_back(till_payment(height * till_payments_per_block + i));
    }
    return made;
  };
  return recipe;
}

struct till_stream : rig::test_client {
  till_stream(std::uint16_t port, const nlohmann::json& request) : test_client{port} {
    const std::string body = request.dump();
    write(fmt::format("POST /v1/payments HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", body.size(),
                      body));
    if (read_until("\r\n\r\n").value_or("").find(" 200 ") == std::string::npos) {
      throw std::runtime_error{"the stream was refused: " + read_to_end()};
    }
  }
  nlohmann::json next() { return nlohmann::json::parse(read_until("\n").value()); }
  /// Returns how many came before it.
  int read_to_tip() {
    int count = 0;
    while (next().at("event") != "tip") ++count;
    return count;
  }
};

void measure_resuming(context& bench, live_run& run, std::uint16_t port) {
  nlohmann::json request{{"addresses", till_addresses(till_count)}};
  till_stream earlier{
      port,
      {{"addresses", request["addresses"]}, {"from", 0}, {"confirmations", resumed_blocks + 1}}};
  nlohmann::json last = earlier.next();
  while (last.at("event") != "tip") last = earlier.next();
  request["after"] = last.at("cursor");
  const double cpu_before = run.process.cpu_seconds();
  const stopwatch clock;
  const int count = till_stream{port, request}.read_to_tip();
  const double seconds = clock.seconds();
  const double cpu = run.process.cpu_seconds() - cpu_before;
  if (count != resumed_blocks * till_payments_per_block) {
    throw std::runtime_error{fmt::format("resuming gave {} payments", count)};
  }
  bench.add({"100,000 addresses: resuming 1,000 blocks back",
             fmt::format("{:.2f} s for {} payments, with {:.2f} s of CPU", seconds, count, cpu),
             "within 5 s",
             seconds <= 5,
             {{"seconds", seconds}, {"cpu_seconds", cpu}}});

  const auto one = rig::run(
      rig::dovetail_command({"payments", "--script", to_hex(till_payment(500).outputs[0].script),
                             "--from", "0", "--db", run.database}));
  if (one.out.find(" 500 satoshis") == std::string::npos) throw std::runtime_error{one.err};
  bench.add({"One address from height 0, by the command",
             fmt::format("{:.0f} ms, with {:.0f} ms of CPU", one.wall_seconds * 1e3,
                         one.cpu_seconds * 1e3),
             "",
             true,
             {{"seconds", one.wall_seconds}, {"cpu_seconds", one.cpu_seconds}}});
}

/// Every transaction pays a watched address, and its value says which it is.
/// Returns the delay of each, in milliseconds.
std::vector<double> follow_payments(std::uint16_t port, simnode::server& node, std::uint32_t first,
                                    const std::function<void()>& on_start) {
  using namespace std::chrono_literals;
  constexpr std::uint32_t count = till_payments_per_second * paying_seconds;
  till_stream stream{
      port,
      {{"addresses", till_addresses(till_count)}, {"from", resumed_blocks}, {"follow", true}}};
  stream.read_to_tip();

  on_start();
  const auto start = std::chrono::steady_clock::now();
  const auto due = [start](std::uint32_t i) {
    return start + i * 1'000'000us / till_payments_per_second;
  };
  const std::jthread payer{[&](const std::stop_token& stop) {
    for (std::uint32_t i = 0; i < count && !stop.stop_requested(); ++i) {
      const simnode::raw_transaction next{till_payment(first + i)};
      std::this_thread::sleep_until(due(i));
      node.with([&](simnode::node& core) { core.add_transaction(next); });
    }
  }};
  std::vector<double> delays;
  while (delays.size() < count) {
    const nlohmann::json event = stream.next();
    if (event.at("event") != "payment") continue;
    const std::uint32_t value = event.at("value_satoshis");
    delays.push_back((std::chrono::steady_clock::now() - due(value - first)) / 1.0ms);
  }
  return delays;
}

void measure_following(context& bench, live_run& run, std::uint16_t port, simnode::server& node) {
  double cpu_before = 0;
  const auto delays =
      follow_payments(port, node, 1'000'000, [&] { cpu_before = run.process.cpu_seconds(); });
  const double percent = (run.process.cpu_seconds() - cpu_before) * 100 / paying_seconds;
  const double slow = quantile(delays, 0.95);
  bench.add({"100,000 addresses, paid 1,000 times a second: from the node's mempool to the client",
             fmt::format("{:.0f} ms at the median, {:.0f} ms at p95; {:.0f}% of a core in all",
                         median(delays), slow, percent),
             "within 100 ms at p95",
             slow <= 100,
             {{"median_ms", median(delays)}, {"p95_ms", slow}, {"cpu_percent", percent}}});
}

/// Each of its queries reads every output of the chain, or runs out of time.
void keep_querying(const std::stop_token& stop, std::uint16_t port) {
  const std::string body =
      R"({"query": "{ output_aggregate(where: {value_satoshis: {_eq: 7}}) { aggregate { count } } }"})";
  while (!stop.stop_requested())
    rig::http_exchange(
        port, fmt::format("POST /v1/graphql HTTP/1.0\r\nContent-Length: {}\r\n\r\n{}", body.size(),
                          body));
}

std::vector<double> keep_asking_balances(const std::stop_token& stop, std::uint16_t port) {
  wallets::wallet_connection wallet{port};
  wallet.await_agreement();
  std::vector<double> delays;
  for (std::uint64_t number = 0; !stop.stop_requested(); ++number) {
    const stopwatch clock;
    const std::string reply = wallet.exchange(
        fmt::format(R"({{"id":1,"method":"blockchain.scripthash.get_balance","params":["{}"]}})"
                    "\n",
                    sha256(simnode::address_script(number % 100)).hex()));
    if (reply.find("confirmed") == std::string::npos) throw std::runtime_error{reply};
    delays.push_back(clock.seconds() * 1e3);
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
  }
  return delays;
}

void measure_all_protocols(context& bench, std::uint16_t http_port, std::uint16_t electrum_port,
                           simnode::server& node) {
  constexpr int slow_queries = 60;
  std::vector<std::future<void>> queries;
  std::future<std::vector<double>> wallet;
  // It is destroyed first, so that the others end even after a failure.
  std::jthread stopper{[](const std::stop_token& /*stop*/) {}};
  const auto payments = follow_payments(http_port, node, 2'000'000, [&] {
    while (queries.size() < slow_queries)
      queries.push_back(
          std::async(std::launch::async, keep_querying, stopper.get_stop_token(), http_port));
    wallet = std::async(std::launch::async, keep_asking_balances, stopper.get_stop_token(),
                        electrum_port);
  });
  stopper.request_stop();
  const auto balances = wallet.get();
  for (auto& each : queries) each.get();
  bench.add({"The same, while 60 slow GraphQL queries wait and a wallet asks for balances",
             fmt::format("a balance in {:.1f} ms at the median and {:.0f} ms at worst; a payment "
                         "in {:.0f} ms at p95",
                         median(balances), quantile(balances, 1), quantile(payments, 0.95)),
             "each within 250 ms",
             quantile(balances, 1) <= 250 && quantile(payments, 0.95) <= 250,
             {{"balance_median_ms", median(balances)},
              {"balance_worst_ms", quantile(balances, 1)},
              {"payment_p95_ms", quantile(payments, 0.95)}}});
}

void measure_payments(context& bench) {
  const chain_recipe recipe = till_chain(bench.settings().small);
  const auto settled = bench.synced_database(recipe, {"--until-settled"});
  auto node = serve(bench.chain(recipe));
  const auto port = simnode::unused_port();
  const auto electrum_port = simnode::unused_port();
  live_run run{fresh_copy(bench, settled),
               {node.node_argument(context::node_name)},
               fmt::format("[http]\nlisten = {}\n[electrum]\ntcp = {}", port, electrum_port)};
  run.await([&] { return node.with([](simnode::node& core) { return core.peer_count() > 0; }); });
  measure_resuming(bench, run, port);
  measure_following(bench, run, port, node);
  measure_all_protocols(bench, port, electrum_port, node);
}

const group payment_group{"payments", 73, measure_payments};

}  // namespace
}  // namespace dovetail::bench

// What one client can and cannot do to another, and the order of a client's own answers.

#include "tests/electrum/served_world.hpp"

namespace dovetail::test {
namespace {

struct shared_world : served_world {
  shared_world() { settings.http.listen.emplace(); }

  client_id post(const std::string& address_key, const std::string& query) {
    const client_id client = http_clients()->connect();
    http_clients()->tell(client, net::request{.method = "POST",
                                              .target = "/v1/graphql",
                                              .body = json{{"query", query}}.dump(),
                                              .address_key = address_key});
    return client;
  }
};

}  // namespace

TEST_CASE_FIXTURE(shared_world,
                  "slow queries neither keep a wallet waiting nor drop its subscription") {
  auto client = serve();
  core->acts.relay_delay = 0s;
  client.call("blockchain.scripthash.subscribe", {script_hash});
  faulty_reads = {.slow = 100, .slow_time = 5s};
  std::vector<client_id> queries;
  for (int number = 0; number < 150; ++number)
    queries.push_back(post("192.0.2.1", "{ node { name } }"));
  run_for(6s);
  CHECK(std::ranges::count_if(queries, [&](client_id each) {
          const auto& reply = http_clients()->of(each).response;
          return reply && reply->body.find("server-busy") != std::string::npos;
        }) > 40);

  // The wallet's own reads are slow too, and find the slow lane full.
  faulty_reads.slow_time = 10ms;
  core->add_transaction(payment(1));
  run_for(1s);
  CHECK(client.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
  CHECK(client.is_connected());

  for (int number = 0; number < 60; ++number) post("192.0.2.1", "{ node { name } }");
  run_for(1ms);
  faulty_reads.slow = 0;
  const instant began = now();
  client.call("blockchain.scripthash.get_balance", {script_hash});
  CHECK(now() - began < 5ms);
}

TEST_CASE_FIXTURE(shared_world, "a flood of mutations leaves room for wallets' broadcasts") {
  std::string flooder;
  SUBCASE("from loopback") {}
  SUBCASE("from elsewhere") { flooder = "192.0.2.1"; }
  auto client = serve();
  for (std::uint8_t mutation = 0; mutation < 20; ++mutation) {
    std::string fields;
    for (std::uint32_t number = 0; number < 100; ++number) {
      fields += fmt::format(
          R"(t{}: send_transaction(request: {{node_internal_id: 1, encoded_hex: "{}"}}) {{ verdict }} )",
          number, to_hex(spending({hash256{{mutation, 1}}, number}, 1'000).serialize()));
    }
    post(flooder, "mutation { " + fields + "}");
  }
  run_for(50ms);
  CHECK(http_clients()->shut_outs[net::shut_out::address_share] > 1'000);
  for (block_height height = 1; height <= 15; ++height)
    CHECK(client.call("blockchain.transaction.broadcast", {to_hex(payment(height).serialize())}) ==
          payment(height).txid().hex());
}

TEST_CASE_FIXTURE(served_world,
                  "outbox 1: reads keep their order, and pings and broadcasts go their own way") {
  auto client = serve();
  jitter = 20ms;
  faulty_reads = {.sluggish = 50, .slow = 20, .slow_time = 50ms};
  core->acts.frozen = true;
  const int broadcast =
      client.send("blockchain.transaction.broadcast", {to_hex(payment(1).serialize())});
  std::vector<int> asked;
  for (int number = 0; number < 25; ++number) {
    asked.push_back(client.send("blockchain.scripthash.get_history", {script_hash}));
    asked.push_back(client.send("blockchain.scripthash.subscribe",
                                {hash256{{static_cast<std::uint8_t>(number)}}.hex()}));
    asked.push_back(client.send(number % 2 == 0 ? "server.banner" : "no.such.method"));
    asked.push_back(client.send("blockchain.estimatefee", {number + 1}));
  }
  const int ping = client.send("server.ping");
  client.await(asked.back());
  CHECK(client.response_to(broadcast) == nullptr);
  std::vector<int> answered;
  for (const json& line : client.heard()) answered.push_back(line.at("id"));
  CHECK(answered.back() != ping);
  CHECK(std::erase(answered, ping) == 1);
  CHECK(answered == asked);
}

TEST_CASE_FIXTURE(served_world,
                  "outbox 2: a notification follows earlier answers about its script alone") {
  auto client = serve();
  core->acts.relay_delay = 0s;
  client.call("blockchain.scripthash.subscribe", {script_hash});
  bool is_same_script = true;
  SUBCASE("its own") {}
  SUBCASE("another") { is_same_script = false; }
  faulty_reads = {.slow = 100, .slow_time = 5s};
  const int slow = client.send("blockchain.scripthash.get_balance",
                               {is_same_script ? script_hash : hash256{{1}}.hex()});
  run_for(200ms);
  faulty_reads.slow = 0;
  core->add_transaction(payment(1));
  run_for(1s);
  REQUIRE(client.response_to(slow) == nullptr);
  CHECK(client.last_notified(script_hash).has_value() != is_same_script);
  run_for(5s);
  CHECK(client.heard().back().contains("id") != is_same_script);
  CHECK(client.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
}

TEST_CASE_FIXTURE(served_world,
                  "large answers behind a slow one are not read until there is room for them") {
  auto client = serve();
  std::vector<simnode::raw_transaction> payments{payment(1)};
  for (transaction last = payment(1); payments.size() < 3'000; payments.emplace_back(last))
    last = child_of(last);
  mine(payments);
  run_for(5s);
  faulty_reads = {.slow = 100, .slow_time = 10s};
  client.send("blockchain.scripthash.get_balance", {script_hash});
  run_for(200ms);
  faulty_reads.slow = 0;
  // They are 270 kB each.
  constexpr std::size_t batches = 40;
  for (std::size_t number = 0; number < batches; ++number)
    client.send_line(
        json::array({client.request("blockchain.scripthash.get_history", {script_hash})}).dump());
  std::size_t most_held = 0;
  const auto& texts = electrum_clients()->of(client_id::first()).texts;
  REQUIRE(run_until([&] {
    most_held = std::max(most_held, client.bytes_held());
    return texts.size() == batches + 1;
  }));
  CHECK(most_held > 3'000'000);
  CHECK(most_held < 4'400'000);
  CHECK(std::ranges::count_if(
            texts, [](const std::string& text) { return text.size() > 260'000; }) == batches);
  CHECK(client.bytes_held() == 0);
}

TEST_CASE_FIXTURE(served_world, "an answer that its client's budget cannot hold is refused") {
  serve();
  transaction large = payment(1);
  large.outputs.push_back({0, simnode::op_return_script({bytes(500'000)})});
  mine({large});
  const client_id next{electrum_clients()->connect().value + 1};
  electrum_clients()->of(next).bytes = std::make_shared<net::budget>(900'000);
  simulation::wallet client{*this};
  CHECK(says(error_of(client, "blockchain.transaction.get", {large.txid().hex()}), 4,
             "too many large answers"));
  CHECK(electrum_clients()->shut_outs[net::shut_out::bytes] == 1);
  CHECK(client.call("blockchain.transaction.get_height", {large.txid().hex()}) == 41);
}

TEST_CASE_FIXTURE(served_world,
                  "a WebSocket from another site is refused unless its origin is listed") {
  settings.electrum[0].origins = {"https://wallet.example"};
  serve();
  for (const std::string origin :
       {"https://site.example", "https://wallet.example", "http://localhost:3000", ""}) {
    const client_id client = electrum_clients()->connect();
    electrum_clients()->tell(
        client, net::request{.headers = {{"origin", origin}}, .wants_websocket = true});
    run_for(1ms);
    const auto& refusal = electrum_clients()->of(client).response;
    CHECK((refusal && refusal->status == 403 &&
           refusal->body.find("electrum.origins") != std::string::npos) ==
          (origin == "https://site.example"));
  }
  CHECK(server_state()["connections"] == 4);
}

}  // namespace dovetail::test

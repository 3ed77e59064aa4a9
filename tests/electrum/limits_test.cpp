#include "actors/electrum/client_list.hpp"
#include "actors/electrum/watch_table.hpp"
#include "tests/electrum/served_world.hpp"

namespace dovetail::test {
namespace {

namespace limits = electrum::limits;

/// Sends `count` requests in full batches, and returns how many were refused for a limit.
std::size_t refusals(served_world& host, simulation::wallet& client, const std::string& method,
                     std::size_t count, const std::function<nlohmann::json()>& params) {
  std::size_t read = client.heard().size();
  const std::size_t lines = (count + limits::batch_requests - 1) / limits::batch_requests;
  for (std::size_t sent = 0; sent < count;) {
    auto batch = nlohmann::json::array();
    for (; sent < count && batch.size() < limits::batch_requests; ++sent)
      batch.push_back(client.request(method, params()));
    client.send_line(batch.dump());
  }
  REQUIRE(host.run_until([&] { return client.heard().size() == read + lines; }));
  std::size_t refused = 0;
  for (; read < client.heard().size(); ++read) {
    for (const auto& answer : client.heard()[read])
      refused += answer.contains("error") && answer["error"]["code"] == 4 ? 1 : 0;
  }
  return refused;
}

}  // namespace

TEST_CASE_FIXTURE(served_world, "an address that asks too much is refused, then sent away") {
  auto local = serve();
  const auto junk = [] { return json{"00"}; };
  const std::string method = "blockchain.transaction.broadcast";
  const auto burst = static_cast<std::size_t>(serve::allowances::points_burst /
                                              serve::allowances::points_per_broadcast);
  simulation::wallet eager{*this, "192.0.2.1"};
  CHECK(refusals(*this, eager, method, burst - 1, junk) == 0);
  CHECK(refusals(*this, eager, method, 20, junk) > 10);
  // Reconnecting gains nothing, and time does.
  eager.leave();
  run_for(2s);
  simulation::wallet again{*this, "192.0.2.1"};
  CHECK(error_of(again, "server.ping")["code"] == 4);
  run_for(10s);
  CHECK(error_of(again, "server.ping").is_null());

  refusals(*this, again, method, burst, junk);
  again.send("server.ping");
  run_for(1ms);
  CHECK(!again.is_connected());
  simulation::wallet other{*this, "192.0.2.2"};
  CHECK(error_of(other, "server.ping").is_null());
  run_for(serve::allowances::place_time);
  CHECK(refusals(*this, local, method, burst + 100, junk) == 0);
  CHECK(electrum_clients()->shut_outs[net::shut_out::address_rate] > 10);
}

TEST_CASE_FIXTURE(served_world, "a connection may have only so many requests unanswered") {
  auto client = serve();
  read_time = 100ms;
  CHECK(refusals(*this, client, "blockchain.headers.get_tip", limits::open_requests_per_client + 7,
                 [] { return json::array(); }) == 7);
  CHECK(server_state()["unanswered"] == 0);
}

TEST_CASE("an address may have only so many subscriptions, and gets them back") {
  serve::allowances allowed;
  electrum::client_list clients{allowed, {}};
  simulation::client_port port{client_events{[](const message&) {}}};
  for (const std::uint64_t id : {1, 2, 3})
    clients.open(
        {{id}, {port, {id}, nullptr}, "tcp", "", serve::address_of(id < 3 ? "192.0.2.1" : "")});
  clients.count_subscriptions(*clients.find({1}), limits::subscriptions_per_address);
  CHECK_THROWS_AS(clients.check_room_to_subscribe(*clients.find({2})), electrum::failure);
  CHECK_NOTHROW(clients.check_room_to_subscribe(*clients.find({3})));
  clients.closed({1});
  CHECK_NOTHROW(clients.check_room_to_subscribe(*clients.find({2})));
  clients.count_subscriptions(*clients.find({3}), limits::subscriptions);
  CHECK_THROWS_AS(clients.check_room_to_subscribe(*clients.find({2})), electrum::failure);
}

TEST_CASE("subscriptions come and go in any order, and leave nothing behind") {
  simnode::random_source random{1};
  electrum::watch_table table;
  std::set<std::tuple<std::uint64_t, std::uint8_t, std::string>> model;
  for (int step = 0; step < 5'000; ++step) {
    const std::uint64_t client = random.below(3);
    const auto script = static_cast<std::uint8_t>(random.below(12));
    const electrum::subject what{electrum::topic::script, hash256{{script}}};
    const auto drop = [&](bool all) {
      return std::erase_if(model, [&](const auto& each) {
        return std::get<0>(each) == client && (all || std::get<1>(each) == script);
      });
    };
    if (const auto choice = random.below(100); choice < 50) {
      const std::string address = random.percent(50) ? "" : "an address";
      REQUIRE(table.subscribe({client}, what, address) ==
              model.emplace(client, script, address).second);
    } else if (choice < 98) {
      REQUIRE(table.unsubscribe({client}, what) == drop(false));
    } else {
      table.forget({client});
      drop(true);
    }
    std::set<std::uint8_t> watched;
    for (const auto& each : model) watched.insert(std::get<1>(each));
    REQUIRE(table.size() == watched.size());
  }
}

TEST_CASE_FIXTURE(served_world,
                  "a client that does not read is not read for, and holds up nobody") {
  auto stuck = serve();
  transaction large = payment(1);
  large.outputs.push_back({0, simnode::op_return_script({bytes(500'000)})});
  mine({large});
  const json txid{large.txid().hex()};
  stuck.stop_reading();
  for (int sent = 0; sent < 4; ++sent) stuck.call("blockchain.transaction.get", txid);
  const int waiting = stuck.send("blockchain.transaction.get", txid);
  stuck.send("blockchain.scripthash.subscribe", {script_hash});
  simulation::wallet other{*this};
  CHECK(!other.call("blockchain.scripthash.subscribe", {script_hash}).is_null());
  run_for(5s);
  CHECK(stuck.response_to(waiting) == nullptr);
  stuck.read_on();
  CHECK(stuck.await(waiting).contains("result"));
}

TEST_CASE_FIXTURE(served_world, "a commit costs as many reads for one subscriber as for many") {
  serve();
  core->acts.relay_delay = 0s;
  std::deque<simulation::wallet> clients;
  const auto reads_for = [&](std::size_t count, const transaction& paid) {
    while (clients.size() < count)
      clients.emplace_back(*this).call("blockchain.scripthash.subscribe", {script_hash});
    int reads = 0;
    on_turn = [&](const trace_record& record) {
      reads += record.received.as<msg::read_finished>() != nullptr ? 1 : 0;
    };
    core->add_transaction(paid);
    run_for(1s);
    on_turn = nullptr;
    const json status = status_of(naive_server{*core}.history(script));
    for (auto& each : clients) CHECK(each.last_notified(script_hash) == status);
    return reads;
  };
  const int alone = reads_for(1, payment(1));
  CHECK(reads_for(300, payment(2)) <= alone + 1);
  for (auto& each : clients) each.leave();
  run_for(1s);
  CHECK(server_state()["watched"] == 0);
  CHECK(server_state()["subscriptions"] == 0);
}

}  // namespace dovetail::test

#include "actors/serve/node_choice.hpp"
#include "tests/electrum/served_world.hpp"

namespace dovetail::test {

TEST_CASE_FIXTURE(served_world, "until history is complete, only scripts get an error") {
  prepare(kind::cash).withheld = {10};
  bool allows_partial = false;
  SUBCASE("by default") {}
  SUBCASE("unless partial answers are allowed") { allows_partial = true; }
  settings.electrum[0].allow_partial = allows_partial;
  core->set_tip(cash.extend_with(core->tip(), {payment(1)}));
  start();
  run_for(1ms);
  simulation::wallet client{*this};
  CHECK(client.call("blockchain.headers.subscribe")["height"] == 41);
  await_saved(1, 41);

  CHECK(client.call("blockchain.header.get", {cash[core->chain()[10]].hash.hex()})["height"] == 10);
  CHECK(client.call("blockchain.transaction.get_height", {payment(1).txid().hex()}) == 41);
  CHECK(client.call("blockchain.transaction.broadcast", {to_hex(payment(2).serialize())}) ==
        payment(2).txid().hex());
  CHECK(says(error_of(client, "blockchain.transaction.id_from_pos", {10, 0}), -32603, "41 of 42"));
  for (const char* method : {"get_history", "get_balance", "listunspent", "subscribe"}) {
    const json error =
        error_of(client, std::string{"blockchain.scripthash."} + method, {script_hash});
    CHECK((allows_partial ? error.is_null()
                          : says(error, -32603, "41 of 42 blocks are saved (97%)")));
  }
  CHECK(server_state()["subscriptions"] == (allows_partial ? 1 : 0));
  // It may be in the missing block.
  CHECK(error_of(client, "blockchain.transaction.get", {hash256{}.hex()})["code"] ==
        (allows_partial ? 2 : -32603));

  core->acts.withheld.clear();
  sync();
  CHECK(client.call("blockchain.scripthash.get_history", {script_hash}).size() == 2);
}

TEST_CASE_FIXTURE(served_world, "a request waits for an announced block, and a ping overtakes it") {
  auto client = serve();
  client.call("blockchain.scripthash.subscribe", {script_hash});
  core->acts.withheld = {41};
  mine({payment(1)});
  const int history = client.send("blockchain.scripthash.get_history", {script_hash});
  run_for(1s);
  client.call("server.ping");
  CHECK(client.response_to(history) == nullptr);

  SUBCASE("the block comes in time") {
    core->acts.withheld.clear();
    CHECK(client.await(history)["result"].size() == 1);
  }
  SUBCASE("it comes late") {
    CHECK(says(client.await(history)["error"], -32603, "incomplete"));
    core->add_transaction(payment(2));
    run_for(10s);
    CHECK(!client.last_notified(script_hash));
    core->acts.withheld.clear();
    sync();
  }
  run_for(1s);
  CHECK(client.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
}

TEST_CASE_FIXTURE(served_world, "clients stay connected as the server moves between its nodes") {
  prepare(kind::cash);
  simnode::node& spare = add_cash("b", core->tip());
  spare.acts = core->acts;
  settings.electrum[0].nodes = {"a", "b"};
  begin();
  simulation::wallet client{*this};
  client.call("blockchain.scripthash.subscribe", {script_hash});

  int blocks_ahead = 1;
  SUBCASE("the first is down") { set_reachable(1, false); }
  SUBCASE("the first is out of touch") { core->acts.frozen = true; }
  SUBCASE("the first is behind") { blocks_ahead = 7; }
  spare.set_tip(cash.extend_with(cash.extend(spare.tip(), blocks_ahead - 1), {payment(1)}));
  spare.add_transaction(payment(2));
  run_for(45s);
  CHECK(server_state()["node"] == "b");
  CHECK(client.last_notified(script_hash) == status_of(naive_server{spare}.history(script)));
  client.call("blockchain.transaction.broadcast", {to_hex(payment(3).serialize())});
  CHECK(spare.pool().size() == 2);

  core->acts.frozen = false;
  set_reachable(1, true);
  core->set_tip(spare.tip());
  run_for(serve::node_choice::return_time - 1s);
  CHECK(server_state()["node"] == "b");
  run_for(30s);
  CHECK(server_state()["node"] == "a");
  CHECK(client.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
  CHECK(client.is_connected());
}

TEST_CASE_FIXTURE(
    served_world,
    "M5: a node in its first sync gives an error, and one that is merely late does not") {
  std::ranges::find(settings.networks, "bch-regtest", &network::name)->max_tip_age_hours = 24;
  bool allows_partial = false;
  SUBCASE("by default") {}
  SUBCASE("unless partial answers are allowed") { allows_partial = true; }
  settings.electrum[0].allow_partial = allows_partial;
  auto client = serve();
  CHECK(client.call("blockchain.headers.subscribe")["height"] == 40);
  for (const char* method : {"get_history", "get_balance", "listunspent", "subscribe"}) {
    const json error =
        error_of(client, std::string{"blockchain.scripthash."} + method, {script_hash});
    CHECK((allows_partial ? error.is_null() : says(error, -32603, "node is still syncing")));
  }
  CHECK(error_of(client, "blockchain.transaction.get", {hash256{}.hex()})["code"] ==
        (allows_partial ? 2 : -32603));

  // One block is of today, and the next has an old time again.
  cash.set_clock({.time = std::time(nullptr), .spacing = 0s});
  mine({payment(1)});
  CHECK(client.call("blockchain.scripthash.get_history", {script_hash}).size() == 1);
  cash.set_clock({});
  mine({payment(2)});
  set_reachable(1, false);
  start();
  run_for(5s);
  REQUIRE(state_of(to::monitor)["nodes"][0]["behind"] == true);
  CHECK(simulation::wallet{*this}.call("blockchain.scripthash.get_history", {script_hash}).size() ==
        2);
}

TEST_CASE_FIXTURE(served_world,
                  "without a node subscribers are sent away, and a new node is served") {
  settings.electrum[0].nodes.clear();
  auto client = serve();
  mine({payment(1)});
  client.call("blockchain.scripthash.subscribe", {script_hash});
  ask_admin({"node", "remove", "a"});
  SUBCASE("removed") {}
  SUBCASE("forgotten too") { ask_admin({"node", "forget", "a"}); }
  run_for(2s);
  CHECK(!client.is_connected());

  simulation::wallet next{*this};
  for (const char* method :
       {"blockchain.scripthash.subscribe", "blockchain.scripthash.get_balance"})
    CHECK(says(error_of(next, method, {script_hash}), -32603, "no node"));
  int turns = 0;
  on_turn = [&](const trace_record& record) { turns += record.actor == to::electrum ? 1 : 0; };
  run_for(30s);
  on_turn = nullptr;
  CHECK(turns < 200);

  ask_admin({"node", "add", "b:simulated:1:bch-regtest"});
  run_for(5s);
  CHECK(next.call("blockchain.scripthash.subscribe", {script_hash}) ==
        status_of(naive_server{*core}.history(script)));
  mine({payment(2)});
  CHECK(next.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
}

TEST_CASE_FIXTURE(
    served_world,
    "a child that comes before its parent is given with its true fee, or not at all") {
  auto client = serve();
  const transaction parent{.inputs = payment(1).inputs,
                           .outputs = {{payment(1).outputs[0].value, simnode::address_script(7)}}};
  const transaction child = child_of(parent);
  store().commit(
      {.mempools = {{1, {{child.txid(), std::make_shared<const bytes>(child.serialize())}}}}}, {});
  const int history = client.send("blockchain.scripthash.get_history", {script_hash});
  run_for(2s);
  CHECK(client.response_to(history) == nullptr);
  SUBCASE("the parent comes") {
    core->add_transaction(parent);
    CHECK(client.await(history)["result"].at(0)["fee"] == 1'000);
  }
  SUBCASE("it does not") { CHECK(says(client.await(history)["error"], -32603, "parent")); }
}

TEST_CASE_FIXTURE(served_world, "a block of any size is told without reading every subscription") {
  auto client = serve();
  for (std::uint8_t number = 1; number <= 200; ++number)
    client.send("blockchain.scripthash.subscribe", {hash256{{number}}.hex()});
  client.call("blockchain.scripthash.subscribe", {script_hash});
  transaction large = payment(1);
  large.outputs.resize(66, {0, simnode::op_return_script({bytes(990'000)})});
  std::size_t reads = 0;
  on_turn = [&](const trace_record& record) {
    reads += record.received.as<msg::read_finished>() != nullptr ? 1 : 0;
  };
  // Each read then has a job of its own.
  faulty_reads.slow = 100;
  core->set_tip(cash.extend_with(core->tip(), {large}));
  REQUIRE(run_until([&] { return client.last_notified(script_hash).has_value(); }));
  run_for(20s);
  on_turn = nullptr;
  CHECK(reads < 20);
}

TEST_CASE_FIXTURE(served_world, "a node that is pruned once history is saved serves all the same") {
  auto client = serve();
  mine({payment(1)});
  core->acts.pruned = true;
  core->acts.first_on_disk = 42;
  core->drop_peers();
  mine({child_of(payment(1))});
  sync();
  CHECK(client.call("blockchain.scripthash.get_history", {script_hash}).size() == 2);
  CHECK(client.call("blockchain.transaction.get", {payment(1).txid().hex()}) ==
        to_hex(payment(1).serialize()));
}

TEST_CASE_FIXTURE(served_world, "no change is lost with the publisher, and no script is logged") {
  auto client = serve();
  client.call("blockchain.scripthash.subscribe", {script_hash});
  core->acts.relay_delay = 0s;
  send(to::publisher, msg::crash{});
  core->add_transaction(payment(1));
  run_for(1s);
  CHECK(client.last_notified(script_hash) == status_of(naive_server{*core}.history(script)));
  CHECK(log_lines_with(script_hash) == 0);
  const json listed = ask_admin({"clients"})["result"]["servers"][0]["clients"];
  CHECK(listed.at(0)["subscriptions"] == 1);
  CHECK(listed.dump().find(script_hash) == std::string::npos);
}

TEST_CASE_FIXTURE(served_world, "a partial history is told of a source that another node brings") {
  prepare(kind::cash).withheld = {10};
  settings.electrum[0].allow_partial = true;
  const transaction source = payment(1);
  transaction spender = child_of(source);
  spender.outputs[0].script = simnode::address_script(1);
  core->set_tip(cash.extend_with(core->tip(), {spender}));
  simnode::node& other = add_cash("b", core->chain().at(5));
  start();
  await_saved(1, 41);
  run_for(10s);
  simulation::wallet client{*this};
  CHECK(client.call("blockchain.scripthash.subscribe", {script_hash}).is_null());

  other.set_tip(cash.extend_with(other.tip(), {source}));
  run_for(10s);
  CHECK(client.last_notified(script_hash).value_or(json{}).is_string());
  CHECK(client.call("blockchain.scripthash.get_history", {script_hash}) ==
        json::array({{{"height", 41}, {"tx_hash", spender.txid().hex()}}}));
}

}  // namespace dovetail::test

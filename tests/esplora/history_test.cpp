// No history is cut short without an error.

#include "actors/serve/node_choice.hpp"
#include "storage/esplora/question.hpp"
#include "tests/esplora/esplora_world.hpp"

namespace dovetail::test {

TEST_CASE_FIXTURE(esplora_world, "BDK's paging reaches any number of unconfirmed transactions") {
  serve();
  auto made = many_payments(esplora::limits::long_page + 40);
  mine({made.end() - 30, made.end()});
  core->add_transactions({made.begin(), made.begin() + 60});
  run_for(6s);
  CHECK(client.get(payee_path + "/txs").size() == 60 + 25);
  CHECK(client.get(payee_path + "/txs/mempool").size() == 60);
  CHECK(client.get(payee_path + "/txs/chain").size() == 25);

  core->add_transactions({made.begin() + 60, made.end() - 30});
  run_for(20s);
  std::set<std::string> txids;
  for (const json& row : client.history_as_bdk(payee_path)) CHECK(txids.insert(row["txid"]).second);
  CHECK(txids.size() == made.size());
}

TEST_CASE_FIXTURE(esplora_world, "unspent outputs are not refused at 500") {
  serve();
  transaction wide = payment(1);
  wide.outputs.assign(1'200, {1'000, payee()});
  mine({wide});
  CHECK(client.get(payee_path + "/utxo").size() == 1'200);
}

TEST_CASE_FIXTURE(esplora_world, "a page that cannot follow on from the one before is an error") {
  serve();
  const auto made = many_payments(30);
  const simnode::block_id fork = core->tip();
  const auto next_page = [&](const std::string& first) {
    return payee_path + "/txs/chain/" +
           client.get(payee_path + first).back()["txid"].get<std::string>();
  };
  std::string next;
  SUBCASE("a reorganisation has removed its txid") {
    mine(made);
    next = next_page("/txs");
    core->set_tip(cash.extend(fork, 2));
    // Not only for the client that had the page before.
    client.address_key = "192.0.2.1";
  }
  SUBCASE("a reorganisation has mined it again, below some that were still to come") {
    mine(made);
    next = next_page("/txs");
    core->set_tip(cash.extend_with(cash.extend(fork, 1), {made.rbegin(), made.rend()}));
  }
  SUBCASE("it has been mined, and older ones have not") {
    core->add_transactions(made);
    run_for(6s);
    next = next_page("/txs?max_txs=10");
    CHECK(client.get(next).size() == 20);
    mine({made[20]});
  }
  SUBCASE("it is another script's") {
    next = payee_path + "/txs/chain/" + payment(1).inputs[0].previous.hash.hex();
  }
  run_for(1s);
  CHECK(client.outcome(next) == starting{"422 after_txid not found"});
  CHECK(client.history_as_bdk(payee_path).size() == client.get(payee_path + "/utxo").size());
}

TEST_CASE_FIXTURE(esplora_world, "M5: what missing blocks could change is 503, with Retry-After") {
  prepare(kind::cash).withheld = {10};
  SUBCASE("by default") {}
  SUBCASE("unless partial answers are allowed") { settings.http.allow_partial = true; }
  core->set_tip(cash.extend_with(core->tip(), {payment(1), payment(10)}));
  start();
  await_saved(1, 41);
  run_for(2s);

  const std::string paid = "/tx/" + payment(1).txid().hex();
  for (const std::string& path :
       {payee_path, payee_path + "/txs", payee_path + "/utxo", payee_path + "/txs/summary",
        paid + "/outspend/0", "/tx/" + unknown + "/status", "/tx/" + payment(10).txid().hex()}) {
    CAPTURE(path);
    const net::response reply = client.ask(path);
    CHECK(reply.status == (settings.http.allow_partial ? 200 : 503));
    CHECK(header_of(reply, "Retry-After").empty() == settings.http.allow_partial);
  }
  CHECK(client.outcome("/block/" + hash_at(10)) == starting{"503 history is incomplete: 41 of 42"});
  CHECK(client.text("/block-height/10") == hash_at(10));
  CHECK(client.text("/block/" + hash_at(10) + "/header").size() == 160);
  CHECK(client.get("/block/" + hash_at(10) + "/status")["height"] == 10);
  CHECK(client.get(paid)["fee"] == 1'000);
  CHECK(client.text("/tx", hex_of(payment(2))) == payment(2).txid().hex());

  core->acts.withheld.clear();
  sync();
  CHECK(client.get(payee_path + "/txs").size() == 3);
}

TEST_CASE_FIXTURE(esplora_world, "M5: a node in its first sync denies nothing") {
  std::ranges::find(settings.networks, "bch-regtest", &network::name)->max_tip_age_hours = 24;
  serve();
  CHECK(client.text("/blocks/tip/height") == "40");
  for (const std::string& path : std::vector<std::string>{
           payee_path + "/txs", "/tx/" + unknown, "/block/" + unknown + "/status",
           "/block-height/41", "/mempool", "/mempool/txids", "/fee-estimates"}) {
    CAPTURE(path);
    CHECK(client.ask(path).status == 503);
  }
}

TEST_CASE_FIXTURE(esplora_world, "a request waits for a block or a parent that is on its way") {
  serve();
  std::function<void()> deliver;
  SUBCASE("a block") {
    core->acts.latency = 400ms;
    core->set_tip(cash.extend_with(core->tip(), {payment(1), child_of(payment(1))}));
    REQUIRE(run_until([&] { return progress(1).tip.height == 41; }));
    deliver = [] {};
  }
  SUBCASE("a parent") {
    core->add_transaction(child_of(payment(1)));
    run_for(6s);
    CHECK(client.outcome(payee_path + "/txs") ==
          starting{"503 a transaction's inputs are not known"});
    deliver = [&] { core->add_transaction(payment(1)); };
  }
  const client_id asked = client.send(payee_path + "/txs");
  run_for(300ms);
  CHECK(!client.response_to(asked));
  deliver();
  CHECK(json::parse(client.await(asked).body).size() == 2);
}

TEST_CASE_FIXTURE(esplora_world, "Esplora moves to a spare node, and back") {
  prepare(kind::cash);
  simnode::node& spare = add_cash("b", core->tip());
  spare.acts = core->acts;
  begin();
  set_reachable(1, false);
  spare.set_tip(cash.extend_with(spare.tip(), {payment(1)}));
  run_for(10s);
  CHECK(client.text("/blocks/tip/height") == "41");
  client.text("/tx", hex_of(payment(2)));
  CHECK(spare.pool().size() == 1);
  CHECK(client.get(payee_path + "/txs").size() == 2);

  set_reachable(1, true);
  core->set_tip(spare.tip());
  run_for(serve::node_choice::return_time + 30s);
  CHECK(log_lines_with("Esplora now answers from node a: it has recovered") == 1);
}

}  // namespace dovetail::test

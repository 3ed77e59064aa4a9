// The numbers are those of the rules in actors/broadcaster/evidence.hpp. All times are virtual.

#include "actors/broadcaster/broadcaster.hpp"

#include "tests/actors/paying_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("broadcasts");

TEST_CASE_FIXTURE(paying_world, "broadcast 1: accepted means held by the node and in the store") {
  duration limit = 200ms;
  SUBCASE("bch") { prepare(kind::cash); }
  SUBCASE("ltc") { prepare(kind::lite); }
  SUBCASE("without whitelisting") {
    prepare(kind::lite, false);
    limit = 6s;
  }
  const auto older = payment(2);
  if (core->acts.whitelisted) core->add_transaction(older);
  begin();
  const auto paid = payment(1);
  for (const auto& each : {paid, child_of(paid), paid, older}) {
    CHECK(broadcast(each) == "accepted");
    CHECK(is_stored(each));
    CHECK(took < limit);
  }
  auto& miner = core->chain_network().family == chain_family::bch ? cash : lite;
  core->set_tip(miner.extend_with(core->tip(), {paid}));
  sync();
  const auto sent_before = core->log.received["tx"];
  CHECK(broadcast(paid) == "accepted");
  CHECK(core->log.received["tx"] == sent_before);
}

TEST_CASE_FIXTURE(paying_world,
                  "broadcast 1: the stored row of an evicted transaction accepts nothing") {
  prepare(kind::lite);
  const auto cheap = payment(1, 0);
  core->add_transaction(cheap);
  begin();
  core->pool().evict(cheap.txid());
  REQUIRE(is_stored(cheap));
  CHECK(broadcast(cheap) == "unknown");
}

TEST_CASE_FIXTURE(paying_world,
                  "broadcast 2: a reject refuses, also a repeat, and the sync is not cut") {
  SUBCASE("whitelisted") { prepare(kind::cash); }
  SUBCASE("it hangs up") { prepare(kind::cash, false); }
  core->add_transaction(payment(3));
  begin();
  auto dusty = payment(2);
  dusty.outputs.push_back({1, payee()});
  auto unsigned_one = payment(4);
  unsigned_one.inputs[0].unlocking_bytecode.clear();
  const std::vector<std::pair<transaction, std::string>> cases{
      {payment(1, 0), "min relay fee not met"},
      {dusty, "dust"},
      {payment(3, 2'000), "txn-mempool-conflict"},
      {unsigned_one, "mandatory-script"}};
  for (int round = 0; round < 2; ++round) {
    for (const auto& [built, words] : cases) {
      INFO(words, " in round ", round);
      CHECK(broadcast(built) == "refused");
      CHECK(reason_has(words));
      CHECK(took < 200ms);
    }
  }
  CHECK(broadcast(payment(5)) == "accepted");
  CHECK(state_of(to::connection(1))["dials"] == 1);
}

TEST_CASE_FIXTURE(paying_world, "broadcast 2: a refusal is forgotten when the node restarts") {
  prepare(kind::cash, false);
  begin();
  CHECK(broadcast(payment(1, 0)) == "refused");
  core->restart();
  run_for(1s);
  core->add_transaction(payment(1, 0));
  CHECK(broadcast(payment(1, 0)) == "accepted");
}

TEST_CASE_FIXTURE(paying_world,
                  "broadcast 3: the store names an input that is spent or never was") {
  prepare(kind::lite, false);
  const auto mined = payment(1);
  core->set_tip(lite.extend_with(core->tip(), {mined}));
  begin();
  CHECK(broadcast(payment(1, 2'000)) == "refused");
  CHECK(reason_has("spent by " + mined.txid().hex()));
  CHECK(broadcast(spending({mined.txid(), 7}, 1'000)) == "refused");
  CHECK(reason_has("no output"));
}

TEST_CASE_FIXTURE(paying_world, "broadcast 4: a missing parent refuses only on a whole history") {
  settings.broadcast.allow_unknown_fee = true;
  std::string expected = "refused";
  duration limit = 200ms;
  SUBCASE("bch") { prepare(kind::cash); }
  SUBCASE("ltc") { prepare(kind::lite); }
  SUBCASE("the node asks for the parent") {
    prepare(kind::lite, false);
    limit = 3s;
  }
  SUBCASE("blocks are missing") {
    prepare(kind::cash);
    settings.scan.start_height = 10;
    expected = "unknown";
  }
  core->add_transaction(payment(20));
  begin();
  CHECK(broadcast(child_of(payment(1))) == expected);
  CHECK(took < limit);
  CHECK(reason_has("Missing inputs") == (expected == "refused"));
}

TEST_CASE_FIXTURE(paying_world, "broadcast 4: a parent that is not announced yet is not missing") {
  SUBCASE("bch") { prepare(kind::cash, false); }
  SUBCASE("ltc") { prepare(kind::lite, false); }
  begin();
  core->add_transaction(payment(1));
  CHECK(broadcast(child_of(payment(1))) == "accepted");
}

TEST_CASE_FIXTURE(paying_world, "broadcast 5: a rival refuses only what a listing lacks") {
  std::string expected = "refused";
  SUBCASE("the rival stays") { prepare(kind::lite); }
  SUBCASE("it is replaced, and that is announced late") {
    prepare(kind::lite, false).bloom_service = true;
    core->acts.judges_transactions = false;
    expected = "accepted";
  }
  core->add_transaction(payment(1));
  begin();
  REQUIRE(is_stored(payment(1)));
  CHECK(broadcast(payment(1, 5'000)) == expected);
  CHECK(reason_has(payment(1).txid().hex()) == (expected == "refused"));
}

TEST_CASE_FIXTURE(paying_world, "broadcast 6: silence is unknown, at once or at the deadline") {
  bool whitelisted = true;
  SUBCASE("whitelisted") {}
  SUBCASE("not whitelisted") { whitelisted = false; }
  prepare(kind::lite, whitelisted);
  core->add_transaction(payment(9));
  begin();
  CHECK(broadcast(payment(1, 0)) == "unknown");
  CHECK((whitelisted ? took < 200ms : took >= verdict_time && took < verdict_patience));

  auto unsigned_one = payment(2);
  unsigned_one.inputs[0].unlocking_bytecode.clear();
  CHECK(broadcast(unsigned_one) == "unknown");
  CHECK(reason_has("hung up") == !whitelisted);

  set_reachable(1, false);
  run_for(1s);
  CHECK(broadcast(payment(3)) == "unknown");
  CHECK(reason == "not sent: node a is not connected");
}

TEST_CASE_FIXTURE(paying_world,
                  "broadcasts past the queue's or the rate's limit are turned away at once") {
  std::string limit = "waiting";
  prepare(kind::cash);
  begin();
  const auto raw = std::make_shared<const bytes>(payment(1).serialize());
  const auto flood = [&] {
    for (std::size_t i = 0; i < broadcaster::waiting_max; ++i)
      send(to::broadcaster, msg::broadcast_request{to::admin, {}, 1, raw});
  };
  SUBCASE("the queue") {
    core->acts.frozen = true;
    flood();
  }
  SUBCASE("the rate") {
    core->set_tip(cash.extend_with(core->tip(), {payment(1)}));
    sync();
    flood();
    run_for(102ms);
    flood();
    limit = "a second";
  }
  CHECK(broadcast(payment(2)) == "unknown");
  CHECK(reason_has(limit));
  CHECK(took < 1ms);
  core->acts.frozen = false;
  run_for(25s);
  CHECK(broadcast(payment(2)) == "accepted");
}

TEST_CASE_FIXTURE(paying_world, "broadcasts by GraphQL keep their order, and can be turned off") {
  settings.http.listen = config::endpoint{"simulated", 1};
  std::vector<std::string> expected{"accepted", "accepted", "refused"};
  bool crashes = false;
  SUBCASE("on") {}
  SUBCASE("off") {
    settings.http.broadcast = false;
    expected.assign(3, "unknown");
  }
  SUBCASE("the broadcaster fails") {
    crashes = true;
    expected.assign(3, "unknown");
  }
  prepare(kind::cash);
  begin();
  std::string fields;
  for (const auto& built : {payment(1), child_of(payment(1)), payment(2, 0)}) {
    fields += fmt::format(
        R"(f{:04}: send_transaction(request: {{node_internal_id: 1, encoded_hex: "{}"}}) {{ verdict }} )",
        fields.size(), to_hex(built.serialize()));
  }
  const client_id client = http_clients()->connect();
  http_clients()->tell(
      client, net::request{.method = "POST",
                           .target = "/v1/graphql",
                           .body = nlohmann::json{{"query", "mutation {" + fields + "}"}}.dump()});
  if (crashes) send(to::broadcaster, msg::crash{});
  const auto& response = http_clients()->of(client).response;
  REQUIRE(run_until([&] { return response.has_value(); }));
  std::vector<std::string> verdicts;
  for (const auto answer = nlohmann::json::parse(response->body);
       const auto& field : answer.at("data"))
    verdicts.push_back(field.at("verdict"));
  CHECK(verdicts == expected);
  CHECK(core->log.received["tx"] == (verdicts[0] == "accepted" ? 3 : 0));
  CHECK(broadcast(payment(3)) == "accepted");
}

TEST_CASE_FIXTURE(rpc_world,
                  "broadcasts by RPC need no announcement, and a node's text stays text") {
  begin_with_rpc(kind::cash);
  give("sendrawtransaction", payment(1).txid().hex());
  CHECK(broadcast(payment(1)) == "accepted");
  CHECK(is_stored(payment(1)));
  CHECK(took < 200ms);
  replies["sendrawtransaction"] = error_reply(-26, "no\x1b[2J\n");
  CHECK(broadcast(payment(2)) == "refused");
  CHECK(reason == R"(no\x1b[2J\x0a)");
  replies["sendrawtransaction"] = error_reply(-27, "already in block chain");
  CHECK(broadcast(payment(3)) == "accepted");
  CHECK(core->log.received["tx"] == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

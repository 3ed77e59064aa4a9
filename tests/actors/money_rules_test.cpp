// Rules M1 to M4 of docs/internals/broadcasts.md. All times are virtual.

#include "actors/broadcaster/broadcaster.hpp"
#include "storage/core/database.hpp"
#include "tests/actors/paying_world.hpp"

namespace dovetail::test::money_rules {
namespace {

using nlohmann::json;
using kind = paying_world::kind;

TEST_SUITE_BEGIN("money");

/// Of `paying_world::spending`.
constexpr std::int64_t payment_bytes = 88;
constexpr std::int64_t coin = 100'000'000;

/// As Litecoin's wallet makes it, but for the contents of its MWEB body.
bytes with_mweb_body(const transaction& plain) {
  bytes raw = plain.serialize();
  raw.insert(raw.end() - 4, {1, 7, 7, 7});
  raw.insert(raw.begin() + 4, {0, 8});
  return raw;
}

json outcome_of(paying_world& run, const bytes& raw) {
  return run.ask_admin({"broadcast", to_hex(raw)}).at("result");
}

bool mentions(const json& outcome, std::string_view words) {
  return outcome.at("reason").get<std::string>().find(words) != std::string::npos;
}

TEST_CASE_FIXTURE(rpc_world, "M1: a fee past the cap is refused, and named") {
  std::int64_t cap = 10'000 * payment_bytes;
  SUBCASE("by rate") { prepare(kind::lite); }
  SUBCASE("in all, on Bitcoin Cash") {
    prepare(kind::cash);
    cap = coin / 10;
  }
  SUBCASE("by max_fee_rate") {
    prepare(kind::cash);
    settings.broadcast.max_fee_rate = 50'000;
    cap = 50 * payment_bytes;
  }
  SUBCASE("when RPC fails") { prepare_with_rpc(kind::lite); }
  begin();
  const transaction forgetful = spending(payment(1).inputs[0].previous, 10'000);
  REQUIRE(payment(1, 0).outputs[0].value == 50 * coin);
  CHECK(broadcast(forgetful) == "refused");
  CHECK(reason.starts_with("not sent: its fee of 4,999,990,000 satoshis"));
  CHECK(broadcast(payment(1, cap + 1)) == "refused");
  CHECK(core->log.received["tx"] == 0);
  CHECK(calls.empty());
  CHECK(broadcast(payment(1, cap)) == "accepted");
}

TEST_CASE_FIXTURE(paying_world, "M1: a parent is valued while it is in flight, or by the node") {
  prepare(kind::lite, false);
  const transaction parent = payment(1);
  SUBCASE("in flight") {
    begin();
    send(to::broadcaster, msg::broadcast_request{
                              to::admin, {}, 1, std::make_shared<const bytes>(parent.serialize())});
  }
  SUBCASE("in a mempool that cannot be listed") {
    core->add_transaction(parent);
    begin();
  }
  CHECK(broadcast(spending({parent.txid(), 0}, 10'000)) == "refused");
  CHECK(reason_has("4,999,989,000"));
  CHECK(took < 200ms);
  REQUIRE_FALSE(is_stored(parent));
  CHECK(broadcast(child_of(parent)) == "accepted");
  CHECK(core->log.highest_fee_from_peer == 1'000);
}

TEST_CASE_FIXTURE(paying_world,
                  "M1: a child waits for a parent whose own fee is being worked out") {
  prepare(kind::lite, false);
  begin();
  const transaction parent = child_of(payment(1));
  core->add_transaction(payment(1));
  send(to::broadcaster,
       msg::broadcast_request{to::admin, {}, 1, std::make_shared<const bytes>(parent.serialize())});
  CHECK(broadcast(child_of(parent)) == "accepted");
}

TEST_CASE_FIXTURE(paying_world, "M1: an unknown fee is not sent by P2P, unless that is allowed") {
  bool whitelisted = true;
  SUBCASE("by default") {}
  SUBCASE("to a node that may yet announce the parent") { whitelisted = false; }
  SUBCASE("allowed") { settings.broadcast.allow_unknown_fee = true; }
  prepare(kind::lite, whitelisted);
  core->add_transaction(payment(20));
  settings.scan.start_height = 10;
  begin();
  const transaction old_coin = payment(1);
  if (settings.broadcast.allow_unknown_fee) {
    CHECK(broadcast(old_coin) == "accepted");
    return;
  }
  CHECK(broadcast(old_coin) == "unknown");
  CHECK(reason.starts_with("not sent: "));
  CHECK(reason_has(old_coin.inputs[0].previous.hash.hex() + ":0"));
  CHECK(reason_has("Set rpc under [[node]], or broadcast.allow_unknown_fee"));
  CHECK((whitelisted ? took < 200ms : took >= broadcaster::parent_time));
  // The part of a peg-in's fee that is inside MWEB could be of any size.
  CHECK(mentions(outcome_of(*this, with_mweb_body(payment(11))), "MWEB holds part of it"));
  set_reachable(1, false);
  run_for(1s);
  CHECK(broadcast(old_coin) == "unknown");
  CHECK(reason.starts_with("not sent: the node is not answering"));
  CHECK(core->log.received["tx"] == 0);
}

TEST_CASE_FIXTURE(paying_world, "M1: what the node already holds is not called refused") {
  prepare(kind::lite);
  const transaction lavish = payment(1, coin);
  core->add_transactions({lavish, payment(2)});
  begin();
  CHECK(broadcast(lavish) == "accepted");
  core->pool().evict(lavish.txid());
  CHECK(broadcast(lavish) == "unknown");
  CHECK(reason.starts_with("not sent: its fee of 100,000,000"));
  CHECK(core->log.received["tx"] == 0);
}

TEST_CASE_FIXTURE(paying_world, "M3: serving alone does not accept what the cap holds back") {
  prepare(kind::lite, false).granted.noban = true;
  begin();
  const transaction lavish = payment(1, coin);
  core->add_transaction(lavish);
  run_for(1s);
  core->pool().evict(lavish.txid());
  REQUIRE(is_stored(lavish));
  CHECK(broadcast(lavish) == "unknown");
}

TEST_CASE_FIXTURE(rpc_world, "M1: RPC is given the cap, and leave to burn where it takes that") {
  const transaction paid = (prepare_with_rpc(kind::cash), payment(1));
  json expected = json::array({to_hex(paid.serialize())});
  const auto be_bitcoin = [&] { settings.nodes[0].network.family = chain_family::btc; };
  SUBCASE("Bitcoin Cash") {}
  SUBCASE("Bitcoin Cash, whose cap is lifted once Dovetail has applied its own") {
    settings.broadcast.max_fee_rate = 50'000;
    expected.push_back(true);
  }
  SUBCASE("Bitcoin") {
    be_bitcoin();
    expected[2] = 21'000'000;
  }
  SUBCASE("Bitcoin, with a cap") {
    be_bitcoin();
    settings.broadcast.max_fee_rate = 50'000;
    expected.insert(expected.end(), {"0.00050000", 21'000'000});
  }
  SUBCASE("Bitcoin Core 24") {
    be_bitcoin();
    on_rpc = [answer = on_rpc](const json& call) {
      return call["params"].size() < 3 ? answer(call)
                                       : error_reply(-1, R"(sendrawtransaction "hexstring")");
    };
  }
  start();
  run_for(5s);
  replies["sendrawtransaction"] = error_reply(-26, "dust");
  CHECK(broadcast(paid) == "refused");
  CHECK(calls.at(0)[1] == expected);
}

TEST_CASE_FIXTURE(rpc_world, "M2: only a call that the node cannot have acted on goes by P2P") {
  prepare_with_rpc(kind::cash);
  msg::rpc_finished& reply = replies["sendrawtransaction"];
  SUBCASE("no connection") { reply = {.failure = "Connection refused"}; }
  SUBCASE("a wrong login") { reply = reply_of("", 401); }
  SUBCASE("forbidden") { reply = reply_of("", 403); }
  SUBCASE("busy") { reply = reply_of("", 503); }
  SUBCASE("starting") { reply = error_reply(-28, "Loading"); }
  for (const bool rpc_only : {true, false}) {
    settings.nodes[0].rpc_only = rpc_only;
    begin();
    CHECK(broadcast(payment(1)) == (rpc_only ? "unknown" : "accepted"));
    CHECK(reason.starts_with("not sent: rpc_only is set") == rpc_only);
    CHECK(core->log.received["tx"] == (rpc_only ? 0 : 1));
  }
  CHECK(log_lines_with("RPC failed, so P2P is used") == 1);
}

TEST_CASE_FIXTURE(rpc_world, "M2: an error stands, and a lost answer is unknown") {
  begin_with_rpc();
  msg::rpc_finished& reply = replies["sendrawtransaction"];
  std::string words = "the node's RPC was sent it";
  SUBCASE("a private broadcast without Tor") {
    reply = error_reply(-1, "-privatebroadcast is enabled");
    words = "not sent: the node's RPC gave error -1: -privatebroadcast is enabled";
  }
  SUBCASE("a timeout") { reply = {.failure = "no answer in time", .was_sent = true}; }
  SUBCASE("a proxy's page") { reply = reply_of("<html>", 504); }
  // Nor does the user's second try leave by P2P.
  for (int round = 0; round < 2; ++round) {
    CHECK(broadcast(payment(1)) == "unknown");
    CHECK(reason.starts_with(words));
  }
  CHECK(calls.size() == 2);
  CHECK(core->log.received["tx"] == 0);
}

TEST_CASE_FIXTURE(rpc_world, "M4: missing inputs do not refuse what a missing block may hold") {
  prepare_with_rpc(kind::lite);
  std::string expected = "unknown";
  settings.scan.start_height = 10;
  SUBCASE("blocks are missing") {}
  SUBCASE("the history is whole") {
    settings.scan.start_height = 0;
    expected = "refused";
  }
  SUBCASE("a rival is mined") {
    core->set_tip(lite.extend_with(core->tip(), {payment(1, 2'000)}));
    expected = "refused";
  }
  begin();
  for (const char* words : {"bad-txns-inputs-missingorspent", "Missing inputs"}) {
    replies["sendrawtransaction"] = error_reply(-25, words);
    CHECK(broadcast(payment(1)) == expected);
  }
  replies["sendrawtransaction"] =
      error_reply(-26, "script failed (Opcode missing or not understood)");
  CHECK(broadcast(payment(1)) == "refused");
}

TEST_CASE_FIXTURE(rpc_world, "M3: a private broadcast is accepted, though no mempool has it") {
  begin_with_rpc();
  give("sendrawtransaction", payment(1).txid().hex());
  replies["getrawtransaction"] = error_reply(-5, "No such mempool transaction");
  CHECK(broadcast(payment(1)) == "accepted");
  CHECK(took < 200ms);
  CHECK_FALSE(is_stored(payment(1)));
  CHECK(sent<msg::probe_transaction>().empty());
  CHECK(core->log.received["tx"] == 0);
}

TEST_CASE_FIXTURE(rpc_world, "what Dovetail cannot read goes by RPC, or the cause is named") {
  begin_with_rpc();
  const bytes within_mweb = with_mweb_body({});
  const std::string kernel_id = hash256{{7}}.hex();
  give("sendrawtransaction", kernel_id);
  CHECK(outcome_of(*this, within_mweb)["txid"] == kernel_id);
  CHECK(outcome_of(*this, {1, 2, 3})["verdict"] == "accepted");
  replies.clear();
  CHECK(mentions(outcome_of(*this, within_mweb), "not sent: it lies wholly within MWEB"));
  CHECK(mentions(outcome_of(*this, {1, 2, 3}), "not sent: TX decode failed in Dovetail"));
}

TEST_CASE_FIXTURE(paying_world, "a node under blocksonly is sent it, or named as the cause") {
  bool relay = false;
  SUBCASE("it hangs up") { prepare(kind::lite); }
  SUBCASE("it says nothing") { prepare(kind::cash); }
  SUBCASE("it gives the relay permission") { relay = prepare(kind::lite).granted.relay = true; }
  core->acts.blocks_only = true;
  begin();
  for (int round = 0; round < 2; ++round) {
    CHECK(broadcast(payment(1)) == (relay ? "accepted" : "unknown"));
    CHECK(reason_has("blocksonly") == !relay);
  }
  CHECK(log_lines_with("invalid") == 0);
}

TEST_CASE_FIXTURE(paying_world, "M3: sending again relays again, or the log names the cure") {
  bool forcerelay = false;
  SUBCASE("with forcerelay") { forcerelay = true; }
  SUBCASE("without") {}
  prepare(kind::lite).granted.forcerelay = forcerelay;
  begin();
  for (int round = 0; round < 3; ++round) CHECK(broadcast(payment(1)) == "accepted");
  CHECK(core->log.relayed[payment(1).txid()] == (forcerelay ? 3 : 1));
  CHECK(log_lines_with("the forcerelay permission") == (forcerelay ? 0 : 1));
}

TEST_CASE_FIXTURE(paying_world, "M3: one that is evicted but still served is not accepted") {
  SUBCASE("listed at once") { prepare(kind::lite); }
  SUBCASE("listed on a timer") { prepare(kind::lite, false).bloom_service = true; }
  SUBCASE("no filter is sent") { prepare(kind::lite).granted.forcerelay = true; }
  SUBCASE("listings are refused") { prepare(kind::lite, false); }
  SUBCASE("listings are ignored") { prepare(kind::lite, false).granted.noban = true; }
  begin();
  const transaction cheap = payment(1, 100);
  const transaction kept = payment(2, 10'000);
  REQUIRE(broadcast(cheap) == "accepted");
  REQUIRE(broadcast(kept) == "accepted");
  core->pool().evict(cheap.txid());
  core->set_mempool_minimum(30'000);
  // First while the store still has it, and then when it has been seen to leave.
  for (int round = 0; round < 2; ++round) {
    CHECK(broadcast(cheap) == "unknown");
    CHECK(broadcast(kept) == "accepted");
    core->set_tip(lite.extend(core->tip(), 1));
    run_for(3min);
  }
}

TEST_CASE_FIXTURE(paying_world, "M3: a listing on a timer is awaited once one has been seen") {
  prepare(kind::lite, false).granted = {.mempool = true, .forcerelay = true};
  core->add_transactions({payment(1), payment(2)});
  begin();
  run_for(settings.mempool.reconcile + 10s);
  core->pool().evict(payment(1).txid());
  core->set_mempool_minimum(30'000);
  CHECK(broadcast(payment(1)) == "unknown");
  CHECK(broadcast(payment(2)) == "accepted");
}

TEST_CASE_FIXTURE(paying_world, "M3: a node that serves only what it holds need not list") {
  simnode::behaviour& acts = prepare(kind::lite);
  acts.serves_after_eviction = false;
  acts.user_agent = "/Satoshi:28.1.0/";
  core->add_transaction(payment(1));
  begin();
  const auto listings = core->log.received["mempool"];
  CHECK(broadcast(payment(1)) == "accepted");
  CHECK(core->log.received["mempool"] == listings);
}

TEST_CASE("M4: under every mix of permissions, what is pending stays and what is evicted goes") {
  for (unsigned mix = 0; mix < 32; ++mix) {
    INFO("in mix ", mix);
    paying_world run;
    simnode::behaviour& acts = run.prepare(kind::lite, false);
    acts.granted = {.noban = (mix & 1U) != 0,
                    .mempool = (mix & 2U) != 0,
                    .forcerelay = (mix & 4U) != 0,
                    .bloomfilter = (mix & 8U) != 0};
    const bool lists = acts.granted.mempool || (acts.granted.bloomfilter && mix < 16);
    run.begin();
    if ((mix & 16U) != 0) acts.upload = simnode::upload_target::spent;
    run.core->add_transaction(run.payment(1));
    CHECK(run.broadcast(run.payment(2)) == "accepted");
    run.run_for(3min);
    CHECK(run.is_stored(run.payment(1)));
    CHECK(run.broadcast(run.payment(2)) == "accepted");
    CHECK(run.store().connection().integer("SELECT count(*) FROM node_transaction_history") == 0);
    CHECK(run.log_lines_with("seems to ignore") == (acts.granted.noban && !lists ? 1 : 0));

    run.core->pool().evict(run.payment(1).txid());
    run.run_for(2min);
    CHECK(run.is_stored(run.payment(1)) == !(lists || acts.granted.noban));
    CHECK(run.is_stored(run.payment(2)));
  }
}

TEST_CASE_FIXTURE(paying_world, "M4: a listing that repeats the rest is the node's word") {
  prepare(kind::lite);
  for (block_height height = 1; height <= 4; ++height) core->add_transaction(payment(height));
  begin();
  core->pool().evict(payment(1).txid());
  CHECK(run_until([&] { return !is_stored(payment(1)); }, 2min));
  CHECK(core->log.received["inv"] == 0);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test::money_rules

#include "real_node_verdicts.hpp"

#include <fmt/format.h>

#include "messages/chain/script.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test::real_nodes {
namespace {

using nlohmann::json;

/// A node that has left its initial sync, and what Dovetail says of transactions sent to it.
class till {
public:
  till(real_node_scene& run, const rig::arguments& flags)
      : node{run.add_node(rig::joined({"-acceptnonstdtxn=0"}, flags))}, run_{run} {
    node.mine(1);
  }

  rig::real_node& node;

  void follow(const std::string& rpc_settings = "", const rig::arguments& flags = {}) {
    run_.follow({},
                fmt::format("[[node]]\nname = 'real'\naddress = '{}'\nnetwork = '{}'\n{}",
                            node.address(), run_.network(), rpc_settings),
                flags);
    run_.await_view("real", node);
    has_rpc_ = rpc_settings.starts_with("rpc");
  }
  bool is_cash() const { return run_.network().starts_with("bch"); }

  void expect(const std::string& verdict, const transaction& built, const std::string& words = "") {
    const auto said = rig::run(
        rig::dovetail_command({"broadcast", to_hex(built.serialize()), "--db", run_.database}));
    INFO("expected ", verdict, " with '", words, "', and got ", said.out, said.err);
    CHECK(said.out.starts_with(verdict));
    CHECK(lines_with(said.out, {words}) == 1);
    CHECK(said.status == (verdict == "accepted" ? 0 : verdict == "refused" ? 1 : 3));
    if (verdict != "accepted") return;
    CHECK(
        rig::run(rig::dovetail_command({"tx", built.txid().hex(), "--db", run_.database})).status ==
        0);
  }

  /// `told` is whether the node gives its reasons.
  void expect_every_verdict(bool told) {
    const auto paid = run_.draft();
    expect("accepted", paid);
    CHECK(node.mempool().contains(paid.txid()));
    expect("accepted", paid);
    auto rival = paid;
    rival.outputs[0].value -= 1;
    // Bitcoin Core lets any transaction be replaced, for a fee.
    const bool is_outbid = told && run_.network().starts_with("btc");
    expect("refused", rival, is_outbid ? "insufficient fee" : "txn-mempool-conflict");

    auto burning = run_.draft();
    burning.outputs[0].value -= 1'000;
    burning.outputs[1].value = 1'000;
    expect("accepted", burning);
    expect("refused", without_change(), "fee of 39,990,000 satoshis");

    auto free = run_.draft();
    free.outputs[0].value = old_chain::satoshis_per_coin;
    auto dusty = run_.draft();
    dusty.outputs.push_back({1, dusty.outputs[0].script});
    auto orphan = run_.draft();
    orphan.inputs[0].previous.hash = hash256{{1}};
    const auto expect_reason = [&](const transaction& built, const char* words) {
      told ? expect("refused", built, words) : expect("unknown", built);
    };
    expect_reason(free, "min relay fee");
    expect_reason(free, "min relay fee");
    expect_reason(dusty, "dust");
    expect_reason(invalid(), "script-verify-flag");
    expect(has_rpc_ ? "refused" : "unknown", orphan, "issing");

    node.mine(1);
    run_.await_view("real", node);
    expect("accepted", paid);
    expect("refused", rival, "issing");
  }

  transaction without_change() {
    auto built = run_.draft();
    built.outputs[0].value = 10'000;
    return built;
  }

  transaction invalid() {
    auto built = run_.draft();
    built.inputs[0].unlocking_bytecode.back() += 1;
    return built;
  }

private:
  real_node_scene& run_;
  bool has_rpc_ = false;
};

}  // namespace

void verdicts_by_p2p(real_node_scene& run) {
  till shop{run, {rig::real_node::whitelisted}};
  const auto older = run.draft();
  shop.node.call("sendrawtransaction", json::array({to_hex(older.serialize())}));
  shop.follow();
  shop.expect("accepted", older);
  shop.expect_every_verdict(shop.is_cash());
}

void verdicts_without_whitelisting(real_node_scene& run) {
  till shop{run, {}};
  shop.follow("[broadcast]\nallow_unknown_fee = true");
  shop.expect(shop.is_cash() ? "refused" : "unknown", shop.invalid());
  auto orphan = run.draft();
  orphan.inputs[0].previous.hash = hash256{{1}};
  shop.expect("refused", orphan, "Missing inputs");
  // The relay timer is random and may outlast the deadline, and then a user asks again.
  const auto asking =
      rig::dovetail_command({"broadcast", to_hex(run.draft().serialize()), "--db", run.database});
  int status = 0;
  run.await("a verdict", [&] { return (status = rig::run(asking).status) != 3; });
  CHECK(status == 0);
  CHECK(rig::dovetail_json({"admin", "inspect", "real", "--db", run.database})["state"]["dials"] ==
        1);
}

void verdicts_by_rpc_and_a_cookie_that_changes(real_node_scene& run) {
  till shop{run, {}};
  shop.follow(fmt::format("rpc = 'http://127.0.0.1:{}'\nrpc_cookie = '{}'", shop.node.rpc_port(),
                          shop.node.cookie_file().string()));
  shop.expect_every_verdict(true);
  // A new node has no estimate of its own, and its filter is absurd until it has synced.
  const auto least =
      std::llround(shop.node.call("getmempoolinfo")["mempoolminfee"].get<double>() * 1e8);
  run.await("an estimate", [&] {
    return rig::dovetail_json({"admin", "fee", "real", "--db", run.database})["estimate"] == least;
  });
  shop.node.stop();
  shop.node.start();
  shop.expect("refused", shop.invalid(), "script-verify-flag");
  CHECK(lines_with(run.indexer->err(), {"RPC failed"}) == 0);
}

void verdicts_outlast_a_wrong_password_and_show_no_secret(real_node_scene& run) {
  till shop{run, {rig::real_node::whitelisted}};
  const auto trace = run.directory / "run.trace";
  shop.follow(fmt::format("rpc = 'http://hunter1:hunter2@127.0.0.1:{}/'", shop.node.rpc_port()),
              {"--record", trace, "--record-bodies"});
  shop.expect("accepted", run.draft());
  run.await_log({"RPC failed", "login is refused"});
  std::string shown;
  for (const rig::arguments& words :
       {rig::arguments{"status"}, {"actors"}, {"inspect", "broadcaster"}, {"inspect", "real"}}) {
    shown += rig::dovetail_json(rig::joined({"admin"}, rig::joined(words, {"--db", run.database})))
                 .dump();
  }
  shown += run.interrupt().err;
  shown += as_text(read_file(trace));
  shown += as_text(read_file(run.database));
  CHECK(shown.find("rpc_finished") != std::string::npos);
  // As text, and as the start of the login in Base64.
  CHECK(shown.find("hunter") == std::string::npos);
  CHECK(shown.find("aHVudGVy") == std::string::npos);
}

void money_is_not_burnt_by_p2p(real_node_scene& run) {
  till shop{run, {rig::real_node::whitelisted}};
  run.pay(shop.node);
  shop.follow();
  const auto forgetful = shop.without_change();
  shop.expect("refused", forgetful, "not sent: its fee of 39,990,000 satoshis");
  CHECK_THROWS(shop.node.call("sendrawtransaction", json::array({to_hex(forgetful.serialize())})));
  run.interrupt();

  scene recent;
  recent.start({shop.node.node_argument("real")},
               rig::with_settings(recent.database, "[scan]\nstart_height = 1090"));
  recent.await("the mempool", [&] { return recent.tables.mempool("real").size() == 1; });
  const auto said = rig::run(
      rig::dovetail_command({"broadcast", to_hex(forgetful.serialize()), "--db", recent.database}));
  CHECK_MESSAGE(lines_with(said.out, {"not sent", "allow_unknown_fee"}) == 1, said.out);
  CHECK(shop.node.mempool().size() == 1);
}

void money_spreads_when_it_is_sent_again(real_node_scene& run) {
  till shop{run, {"-whitelist=noban,mempool,relay,forcerelay@127.0.0.1"}};
  shop.follow();
  const auto paid = run.draft();
  shop.expect("accepted", paid);
  auto& latecomer = run.add_node({rig::real_node::whitelisted});
  latecomer.connect_to(shop.node);
  run.await("the other node", [&] { return latecomer.height() == shop.node.height(); });
  CHECK(latecomer.mempool().empty());
  run.await("the payment to spread", [&] {
    shop.expect("accepted", paid);
    return latecomer.mempool().contains(paid.txid());
  });
}

void money_is_not_called_invalid_under_blocksonly(real_node_scene& run) {
  till shop{run, {rig::real_node::whitelisted, "-blocksonly"}};
  shop.follow();
  shop.expect("unknown", run.draft(), "blocksonly");
}

void money_is_priced_and_judged_on_a_full_mempool(real_node_scene& run) {
  if (run.network().starts_with("bch")) return;
  auto& node = run.add_node({rig::real_node::whitelisted, "-acceptnonstdtxn=1", "-maxmempool=5"});
  node.mine(1);
  const auto ask = [&](const rig::arguments& words) {
    return rig::run(rig::dovetail_command(rig::joined(words, {"--json", "--db", run.database})));
  };
  run.follow({node.node_argument("real")});
  run.await_view("real", node);
  auto cheap = run.draft(90'000);
  cheap.outputs[0].value = old_chain::satoshis_per_coin - 200'000;
  const auto file = run.directory.write("cheap.hex", to_hex(cheap.serialize()));
  const auto send_cheap = [&] {
    return rig::run(rig::joined({"sh", "-c", R"(exec "$@" < "$0")", file},
                                rig::dovetail_command({"broadcast", "-", "--db", run.database})));
  };
  CHECK(send_cheap().status == 0);
  try {
    while (node.mempool().contains(cheap.txid())) run.pay(node, 90'000);
  } catch (const std::runtime_error& problem) {
    REQUIRE_MESSAGE(lines_with(problem.what(), {"mempool full"}) == 1, problem.what());
  }
  const auto again = send_cheap();
  CHECK_MESSAGE(again.status == 3, again.out);

  // The node would take minutes to send a new fee filter, but each connection begins with one.
  run.interrupt();
  run.follow({node.node_argument("real")});
  const double least = node.call("getmempoolinfo")["mempoolminfee"].get<double>() * 1e8;
  REQUIRE(least > 2'000);
  json fees;
  run.await("an estimate", [&] {
    fees = json::parse(ask({"admin", "fee", "real"}).out, nullptr, false);
    return fees.is_object() && !fees["minimum"].is_null();
  });
  CHECK(fees["minimum"] >= least);
  CHECK(fees["estimate"] >= least);
}

void verdicts_and_a_real_double_spend_proof(real_node_scene& run) {
  if (!run.network().starts_with("bch")) return;
  till shop{run, {rig::real_node::whitelisted}};
  shop.follow();
  // Proofs are made only for P2PKH. This is the private key 1, and its hash.
  const auto key = json::array({"cMahea7zqjxrtgAbB7LSGbcQUr1uX1ojuat9jZodMN87JcbXMTcA"});
  auto funding = run.draft();
  funding.outputs[0].script = p2pkh_script(hex("751e76e8199196d454941c45d1b3a323f1433bd6"));
  shop.expect("accepted", funding);
  const auto signed_spend = [&](std::int64_t fee) {
    const transaction draft{
        .inputs = {{{funding.txid(), 0}}},
        .outputs = {{funding.outputs[0].value - fee, funding.outputs[0].script}}};
    const auto reply =
        shop.node.call("signrawtransactionwithkey", {to_hex(draft.serialize()), key});
    return transaction::copy_of(transaction_view{hex(reply["hex"].get<std::string>())});
  };
  const auto paid = signed_spend(1'000);
  shop.expect("accepted", paid);
  shop.expect("refused", signed_spend(2'000), "txn-mempool-conflict");
  const std::string id = shop.node.call("getdsproof", json::array({paid.txid().hex()})).at("dspid");
  run.await("the proof", [&] {
    const auto shown = rig::dovetail_json({"tx", paid.txid().hex(), "--db", run.database});
    return lines_with(shown.at("double_spend_proof").dump(), {id}) == 1;
  });
}

}  // namespace dovetail::test::real_nodes

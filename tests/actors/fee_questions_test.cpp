// What `fees` and `broadcaster` tell the Electrum server, beside verdicts. All times are virtual.

#include "actors/broadcaster/broadcaster.hpp"
#include "actors/fees/fee_advisor.hpp"
#include "tests/actors/paying_world.hpp"

namespace dovetail::test {
namespace {

using nlohmann::json;

/// The asker does not run, so its replies are read from the record.
struct asking_world : rpc_world {
  static constexpr actor_id asker = to::electrum;

  /// Sends them all at once, and returns the last reply.
  template <class Reply, class Question>
  Reply ask(const Question& question, std::size_t times = 1) {
    records.clear();
    const bool is_package = std::is_same_v<Question, msg::package_request>;
    for (std::size_t i = 0; i < times; ++i)
      send(actor_id{is_package ? actor_kind::broadcaster : actor_kind::fees}, question);
    run_for(100ms);
    const auto answers = sent<Reply>();
    REQUIRE(answers.size() == times);
    return answers.back().body;
  }
  std::int64_t estimate(std::int32_t target, msg::fee_mode mode = {}, std::size_t times = 1) {
    return ask<msg::fee_estimated>(msg::estimate_fee{asker, {}, 1, target, mode}, times)
        .estimate.value_or(-1);
  }
  json policy(std::size_t times = 1) {
    return to_json(ask<msg::policy_described>(msg::describe_policy{asker, {}, 1}, times).policy);
  }
  static msg::package_request package_of(const std::vector<transaction>& members) {
    msg::package_request asked{asker, {7}, 1};
    for (const transaction& each : members)
      asked.transactions.push_back(std::make_shared<const bytes>(each.serialize()));
    return asked;
  }
  msg::package_result submit(const std::vector<transaction>& members) {
    return ask<msg::package_result>(package_of(members));
  }
  std::size_t steps() const {
    return std::ranges::count_if(records, [](const trace_record& each) {
      return each.actor == to::fees && each.received.as<msg::read_finished>() != nullptr;
    });
  }
};

TEST_CASE_FIXTURE(asking_world, "a mempool is measured once for all who ask, and only then") {
  prepare(kind::cash);
  const transaction paid = payment(1, 880);
  core->add_transaction(paid);
  core->add_transaction(spending({{{9}}, 0}, 1));
  begin();
  CHECK(steps() == 0);
  const msg::measure_mempool question{asker, {}, 1};
  const auto first = ask<msg::mempool_measured>(question, 1'000).rates.value;
  CHECK(steps() == 2);
  CHECK(first->bins == std::vector<fee_bin>{{10'000, 88, 1, 880, 88}});
  CHECK(first->unpriced_transactions == 1);

  core->set_tip(cash.extend_with(core->tip(), {paid}));
  CHECK(ask<msg::mempool_measured>(question).rates.value == first);
  run_for(mempool_meter::fresh_time);
  CHECK(steps() == 0);
  CHECK(ask<msg::mempool_measured>(question).rates.value->bins.empty());
  CHECK(ask<msg::mempool_measured>(msg::measure_mempool{asker, {}, 2}).failure ==
        "no followed node has the id 2");
}

TEST_CASE_FIXTURE(asking_world, "a slow measurement gives a part to those who can use one") {
  prepare(kind::cash);
  transaction funding = payment(1);
  funding.outputs.assign(2'000, {10'000, simnode::address_script(1)});
  core->set_tip(cash.extend_with(core->tip(), {funding}));
  const hash256 funding_id = funding.txid();
  for (std::uint32_t i = 0; i < 2'000; ++i) core->add_transaction(spending({funding_id, i}, 9'000));
  begin();
  read_time = 600ms;
  send(to::fees, msg::measure_mempool{asker, {1}, 1});
  send(to::fees, msg::measure_mempool{asker, {2}, 1, true});
  SUBCASE("and all of it to the others") {
    run_for(10s);
    const auto answers = sent<msg::mempool_measured>();
    REQUIRE(answers.size() == 2);
    CHECK(answers[0].body.rates.value->unpriced_transactions == 1'500);
    CHECK(answers[1].body.rates.value->bins ==
          std::vector<fee_bin>{{11'300, 2'000 * 88, 2'000, 2'000'000, 2'000 * 88}});
  }
  SUBCASE("or else an error, and goes on") {
    read_time = 6s;
    run_for(40s);
    CHECK(sent<msg::mempool_measured>().at(1).body.failure.ends_with("try again"));
    read_time = 2ms;
    const auto later = ask<msg::mempool_measured>(msg::measure_mempool{asker, {}, 1, true});
    CHECK(later.rates.value->unpriced_transactions == 0);
    CHECK(steps() == 1);
  }
}

TEST_CASE_FIXTURE(asking_world, "a full mempool raises every estimate, and never the relay fee") {
  constexpr std::int64_t minimum = 30'100;
  const auto fill = [&] { core->set_mempool_minimum(minimum); };
  SUBCASE("it fills") {
    prepare(kind::lite);
    begin();
    fill();
    run_for(1s);
    CHECK(state_of(to::fees)["nodes"][0]["fee_filter"] == 27'381);
  }
  SUBCASE("it is full on connecting") {
    prepare(kind::lite);
    fill();
    begin();
  }
  SUBCASE("RPC's estimator names less") {
    begin_with_rpc();
    give("getnetworkinfo", {{"version", 210'201}});
    give("estimatesmartfee", {{"feerate", 0.00002}});
    give("getmempoolinfo", {{"mempoolminfee", 0.000301}, {"minrelaytxfee", 0.00001}});
  }
  SUBCASE("the node sends no filter") {
    prepare(kind::lite).granted.forcerelay = true;
    // What is left pays the rate that was evicted, which is the minimum less one step.
    for (block_height height = 1; height <= 6; ++height)
      core->add_transaction(large_payment(height, minimum - 1'000));
    begin();
  }
  CHECK(policy()["relay_minimum"] == 1'000);
  CHECK(estimate(144) >= minimum);
  CHECK(estimate(144) <= minimum * 11 / 10);
}

TEST_CASE_FIXTURE(asking_world, "an estimate by RPC is fetched once for all who ask") {
  begin_with_rpc();
  give("getmempoolinfo", {{"mempoolminfee", 0.00001}, {"minrelaytxfee", 0.00001}});
  give("estimatesmartfee", {{"feerate", 0.00012345}, {"blocks", 2}});
  CHECK(estimate(2, {}, 1'000) == 12'345);
  CHECK(estimate(2) == 12'345);
  give("estimatesmartfee", {{"feerate", 0.00000500}});
  CHECK(estimate(2, msg::fee_mode::conservative) == 1'000);
  give("estimatesmartfee", {{"errors", json::array({"Insufficient data or no feerate found"})}});
  for (const std::int32_t target : {-1, 1, 144, 287, 1'000'000}) CHECK(estimate(target) == 1'000);
  run_for(fee_advisor::rpc_fresh_time);
  CHECK(estimate(2) == 1'000);
  std::string asked;
  for (const json& call : calls) asked += call[0] == "estimatesmartfee" ? call[1].dump() : "";
  CHECK(asked == R"([2][2,"CONSERVATIVE"][1][144][1008][2])");
}

TEST_CASE_FIXTURE(asking_world, "relay policy comes from RPC, or else from the filter") {
  begin_with_rpc();
  give("getnetworkinfo", {{"version", 280'100}});
  give("getmempoolinfo", {{"mempoolminfee", 0.00002},
                          {"minrelaytxfee", 0.000001},
                          {"incrementalrelayfee", 0.00001},
                          {"unbroadcastcount", 3},
                          {"fullrbf", true}});
  CHECK(policy(1'000) == to_json(msg::relay_policy{100, 2'000, 1'000, 3, true, true}));
  CHECK(calls.size() == 2);

  replies.clear();
  run_for(fee_advisor::rpc_fresh_time);
  CHECK(policy() == to_json(msg::relay_policy{
                        .relay_minimum = 1'000, .mempool_minimum = 1'000, .takes_packages = true}));
  // A failure over fees does not send broadcasts to P2P.
  give("sendrawtransaction", payment(1).txid().hex());
  give("getrawtransaction", to_hex(payment(1).serialize()));
  CHECK(broadcast(payment(1)) == "accepted");
  CHECK(core->log.received["tx"] == 0);

  give("getnetworkinfo", {{"version", 210'201}, {"incrementalfee", 0.00003}});
  run_for(fee_advisor::rpc_fresh_time);
  CHECK(policy()["takes_packages"] == false);
  CHECK(policy()["incremental_rate"] == 3'000);
}

TEST_CASE_FIXTURE(asking_world, "a package gets the node's verdicts, and what it took is stored") {
  begin_with_rpc();
  const transaction parent = payment(1, 0);
  const transaction child = child_of(parent);
  json result{{"package_msg", "success"},
              {"replaced-transactions", json::array()},
              {"tx-results",
               {{"wtxid 2", {{"txid", parent.txid().hex()}, {"fees", {{"base", 0.0}}}}},
                {"wtxid 1", {{"txid", child.txid().hex()}, {"vsize", 88}}}}}};
  std::vector<msg::package_error> errors;
  std::vector<bool> stored{true, true};
  SUBCASE("success") {}
  SUBCASE("the node has the parent with other witnesses") {
    result["tx-results"]["wtxid 2"]["other-wtxid"] = "wtxid 3";
    stored[0] = false;
  }
  SUBCASE("the child fails") {
    result["package_msg"] = "transaction failed";
    result["tx-results"]["wtxid 1"]["error"] = "dust\n";
    errors = {{child.txid(), "dust\\x0a"}};
    stored[1] = false;
  }
  SUBCASE("the whole fails") {
    result["package_msg"] = "package-too-large";
    result["tx-results"] = json::object();
    errors = {{parent.txid(), "package-too-large"}, {child.txid(), "package-too-large"}};
    stored = {false, false};
  }
  give("submitpackage", result);
  const msg::package_result judged = submit({parent, child});
  CHECK(calls.at(0)[1] ==
        json::array({json::array({to_hex(parent.serialize()), to_hex(child.serialize())}), nullptr,
                     21'000'000}));
  CHECK(judged.request.value == 7);
  CHECK(judged.failure.empty());
  CHECK(judged.success == errors.empty());
  CHECK(to_json(judged.errors) == to_json(errors));
  CHECK(json::parse(judged.node_reply) == result);
  CHECK(std::vector{is_stored(parent), is_stored(child)} == stored);
}

TEST_CASE_FIXTURE(asking_world, "a package that is not judged says why") {
  begin_with_rpc();
  const transaction paid = payment(1);
  transaction large = paid;
  large.outputs[0].script.resize(msg::package_request::bytes_max / 2);
  CHECK(submit({}).failure == "not sent: a package has 1 to 25 transactions");
  CHECK(submit(std::vector(26, paid)).failure == "not sent: a package has 1 to 25 transactions");
  CHECK(submit({large, large}).failure == "not sent: it is larger than 404000 bytes");
  auto broken = package_of({paid});
  broken.transactions.push_back(std::make_shared<const bytes>(3));
  CHECK(ask<msg::package_result>(broken).failure.starts_with("not sent: transaction 2: "));
  // Rule M1, where only the package has the child's input.
  CHECK(submit({paid, spending({paid.txid(), 0}, 1'000)}).failure.find("fee of 4,999,998,000") !=
        std::string::npos);
  CHECK(calls.empty());

  replies["submitpackage"] = error_reply(-32601, "Method not found");
  CHECK(submit({paid}).failure == "the node takes no packages");
  replies["submitpackage"] = error_reply(-25, "package topology disallowed");
  calls.clear();
  CHECK(ask<msg::package_result>(package_of({paid}), 30).failure == "package topology disallowed");
  CHECK(calls.size() == broadcaster::packages_waiting_max);
  CHECK(sent<msg::package_result>().front().body.failure.ends_with("waiting; try again"));

  give("submitpackage", {{"package_msg", "success"}, {"tx-results", json::object()}});
  CHECK(submit({paid}).failure.ends_with("may or may not have the package"));
  CHECK_FALSE(is_stored(paid));
}

TEST_CASE_FIXTURE(asking_world, "packages need RPC, and a node other than Bitcoin Cash's") {
  SUBCASE("no RPC") {
    prepare(kind::lite);
    begin();
    CHECK(submit({payment(1)}).failure.ends_with("RPC, which is not set"));
  }
  SUBCASE("Bitcoin Cash Node 28") {
    begin_with_rpc(kind::cash);
    give("getnetworkinfo", {{"version", 28'000'100}});
    CHECK(submit({payment(1)}).failure.ends_with("has no packages"));
  }
  CHECK(policy() == to_json(msg::relay_policy{1'000, 1'000}));
}

}  // namespace
}  // namespace dovetail::test

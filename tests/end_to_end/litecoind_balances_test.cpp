#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/support/chain_data.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/rig/litecoind.hpp"
#include "tools/rig/product.hpp"

namespace dovetail::test {
namespace {

std::int64_t in_satoshis(const nlohmann::json& coins) {
  return std::llround(coins.get<double>() * 1e8);
}

/// Pays addresses of every type, round after round, so that later rounds spend earlier ones.
std::vector<std::string> circulate_coins(rig::litecoind& node) {
  node.mine_to_wallet(3);
  node.mine(100);
  std::vector<std::string> addresses;
  for (const char* type : {"legacy", "p2sh-segwit", "bech32", "legacy", "p2sh-segwit", "bech32"}) {
    addresses.push_back(node.call("getnewaddress", {"", type}));
  }
  for (int round = 1; round <= 6; ++round) {
    nlohmann::json amounts;
    for (const auto& address : addresses) {
      amounts[address] = fmt::format("{}.{:08}", 9 + amounts.size(), round);
    }
    node.call("sendmany", {"", amounts});
    node.mine(1);
  }
  return addresses;
}

void check_against_node(const rig::litecoind& node, const std::string& database,
                        const std::vector<std::string>& addresses) {
  rig::sync(database, {node.node_argument("ltc")});
  std::int64_t spent = 0;
  for (const auto& address : addresses) {
    const auto theirs = node.call(
        "scantxoutset", {"start", nlohmann::json::array({fmt::format("addr({})", address)})});
    const auto ours = rig::dovetail_json({"address", address, "--db", database});
    std::set<nlohmann::json> expected;
    for (const auto& coin : theirs["unspents"]) {
      expected.insert(
          nlohmann::json{coin["txid"], coin["vout"], in_satoshis(coin["amount"]), coin["height"]});
    }
    std::set<nlohmann::json> actual;
    for (const auto& coin : ours["unspent_outputs"]) {
      actual.insert(nlohmann::json{coin["transaction_hash"], coin["output_index"],
                                   coin["value_satoshis"], coin["height"]});
    }
    CHECK(actual == expected);
    CHECK(ours["balance_satoshis"] == in_satoshis(theirs["total_amount"]));
    spent += ours["received_satoshis"].get<std::int64_t>() - in_satoshis(theirs["total_amount"]);
  }
  CHECK(spent > 0);

  const auto theirs = node.call("gettxoutsetinfo");
  const auto ours =
      rig::sql_rows(database,
                    "SELECT count(*) AS txouts, sum(value_satoshis) AS satoshis FROM unspent_output"
                    " WHERE height > 0 AND script_type(locking_bytecode) != 'data_carrier'")[0];
  CHECK(ours["txouts"] == theirs["txouts"]);
  CHECK(ours["satoshis"] == in_satoshis(theirs["total_amount"]));
}

}  // namespace

TEST_CASE("balances and unspent sets equal litecoind's, before and after a reorganisation") {
  if (!available(rig::is_installed("litecoind"), "litecoind")) return;
  const scratch_directory folder;
  rig::litecoind node{folder / "node"};
  const auto addresses = circulate_coins(node);
  check_against_node(node, folder / "chain.db", addresses);

  // The longer branch is empty, and the restart forgets the payments that it undid.
  node.call("invalidateblock", nlohmann::json::array({node.chain().at(node.height() - 1).hex()}));
  for (int count = 0; count < 3; ++count)
    node.call("generateblock", {addresses[0], nlohmann::json::array()});
  node.stop();
  rig::litecoind restarted{folder / "node",
                           {rig::litecoind::without_mweb, rig::litecoind::whitelisted,
                            "-persistmempool=0", "-disablewallet"}};
  check_against_node(restarted, folder / "chain.db", addresses);
}

TEST_CASE("MWEB's fees, peg-outs and addresses are told as litecoind has them") {
  if (!available(rig::is_installed("litecoind"), "litecoind")) return;
  const scratch_directory folder;
  const std::string database = folder / "chain.db";
  rig::litecoind node{folder / "node", {rig::litecoind::whitelisted}};
  const auto ask = [&](const rig::arguments& words) {
    rig::sync(database, {node.node_argument("ltc")});
    return rig::dovetail_json(rig::joined(words, {"--db", database}));
  };
  node.mine_to_wallet(1);
  node.mine(430);
  const std::string hidden = node.call("getnewaddress", {"", "mweb"});
  const std::string pegin = node.call("sendtoaddress", {hidden, 45});
  const auto whole_fee = in_satoshis(node.call("getmempoolentry", {pegin})["fees"]["base"]);
  node.mine(2);
  const auto told = ask({"tx", pegin});
  CHECK(told["fee_satoshis"].is_null());
  const auto hogex = ask({"tx", ask({"block", "432"})["transactions"].back()});
  CHECK(hogex["is_hogex"] == true);
  CHECK(hogex["fee_satoshis"] > 0);
  CHECK(told["transparent_fee_satoshis"].get<std::int64_t>() +
            hogex["fee_satoshis"].get<std::int64_t>() ==
        whole_fee);
  const auto refused = rig::run(rig::dovetail_command({"address", hidden, "--db", database}));
  CHECK(refused.err.find("MWEB addresses are not indexed") != std::string::npos);

  const std::string payee = node.call("getnewaddress", {"", "bech32"});
  node.call("sendtoaddress", {payee, 20});
  for (const int blocks : {1, 4, 1}) {
    node.mine(blocks);
    const auto ours = ask({"address", payee});
    CHECK(ours["unspent_outputs"].at(0)["is_pegout"] == true);
    CHECK(ours["immature_satoshis"] == in_satoshis(node.call("getbalances")["mine"]["immature"]));
  }
}

}  // namespace dovetail::test

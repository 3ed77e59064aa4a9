#include "messages/chain/address.hpp"
#include "messages/chain/merkle.hpp"
#include "messages/chain/token.hpp"
#include "storage/electrum/answers.hpp"
#include "tests/electrum/served_world.hpp"

namespace dovetail::test {
namespace {

hash256 root_by_branch(const hash256& leaf, std::size_t position, const nlohmann::json& branch) {
  std::vector<hash256> siblings;
  for (const auto& each : branch)
    siblings.push_back(hash256::parse(each.get<std::string>()).value());
  return merkle_root(leaf, position, siblings);
}

}  // namespace

TEST_CASE_FIXTURE(served_world, "the version is agreed once, and sets the dialect") {
  auto old = serve();
  transaction paid = payment(1);
  paid.outputs.push_back({800, encode_token_output({hash256{{1}}, 5}, script)});
  mine({paid});
  CHECK(old.call("blockchain.scripthash.listunspent", {script_hash}).size() == 1);
  CHECK(old.call("blockchain.block.headers", {0, 2})["hex"].get<std::string>().size() == 320);

  const std::vector<std::pair<json, std::string>> offers{{"1.4.0", "1.4.0"},
                                                         {"1.5.2", "1.5.2"},
                                                         {json::array({"1.3", "1.4.2"}), "1.4.2"},
                                                         {json::array({"1.4", "2.0"}), "1.6"}};
  for (const auto& [offer, agreed] : offers) {
    simulation::wallet client{*this};
    const json answer = client.call("server.version", {"test", offer});
    CHECK(answer[0].get<std::string>().starts_with("Dovetail 0"));
    CHECK(answer[1] == agreed);
    CHECK(client.call("blockchain.scripthash.listunspent", {script_hash}).size() ==
          (agreed < "1.5" ? 1 : 2));
    CHECK(client.call("blockchain.block.headers", {0, 2}).contains("headers") == (agreed == "1.6"));
    CHECK(says(error_of(client, "server.version", {"test", offer}), 1, "already"));
    CHECK(client.is_connected());
  }
  CHECK(says(error_of(old, "server.version", {"test", "1.7"}), 1, "1.4 to 1.6"));
  CHECK(!old.is_connected());
}

TEST_CASE_FIXTURE(served_world, "the server says what it is set to say") {
  settings.electrum[0].server_name = "Fulcrum \"2\"";
  settings.electrum[0].banner = "one\ntwo";
  auto client = serve(kind::lite);
  const json features = client.call("server.features");
  CHECK(features["server_version"] == "Fulcrum \"2\"");
  CHECK(features["genesis_hash"] == lite[simnode::genesis_id].hash.hex());
  CHECK(features["dsproof"] == false);
  CHECK(!features.contains("broadcast_package"));
  CHECK(client.call("server.banner") == "one\ntwo");
  CHECK(client.call("server.peers.subscribe") == json::array());
  CHECK(client.call("blockchain.relayfee") == 0.00001);
}

TEST_CASE_FIXTURE(served_world, "headers and transactions come with proofs that hold") {
  auto client = serve();
  mine({payment(1), payment(2), payment(3), payment(4)});
  std::vector<hash256> hashes;
  for (const auto id : core->chain()) hashes.push_back(cash[id].hash);
  const json proven = client.call("blockchain.block.headers", {5, 3, 30});
  CHECK(proven["root"] == merkle_root({hashes.begin(), hashes.begin() + 31}).hex());
  CHECK(proven["root"] == root_by_branch(hashes[7], 7, proven["branch"]).hex());
  CHECK(client.call("blockchain.block.header", {7, 30})["branch"] == proven["branch"]);
  CHECK(says(error_of(client, "blockchain.block.header", {31, 30}), 1, "checkpoint"));
  CHECK(says(error_of(client, "blockchain.block.header", {42}), 1, "above the tip"));
  CHECK(client.call("blockchain.block.headers", {40, 100})["count"] == 2);
  CHECK(client.call("blockchain.block.headers", {INT32_MAX, 100})["count"] == 0);
  CHECK(client.call("blockchain.header.get", {hashes[41].hex()}) ==
        client.call("blockchain.headers.get_tip"));

  const std::string txid = payment(3).txid().hex();
  const json proof = client.call("blockchain.transaction.get_merkle", {txid, 41});
  CHECK(root_by_branch(payment(3).txid(), proof["pos"], proof["merkle"]) ==
        block_header::parse(cash[core->tip()].raw).merkle_root);
  CHECK(client.call("blockchain.transaction.id_from_pos", {41, 3, true}) ==
        json{{"tx_hash", txid}, {"merkle", proof["merkle"]}});
  CHECK(error_of(client, "blockchain.transaction.get_merkle", {txid, 40})["code"] == 1);
  CHECK(error_of(client, "blockchain.transaction.id_from_pos", {41, 5})["code"] == 1);
  CHECK(client.call("blockchain.transaction.get", {txid, true})["confirmations"] == 1);
  CHECK(client.call("blockchain.transaction.get_confirmed_blockhash", {txid})["block_hash"] ==
        hashes[41].hex());

  core->set_tip(cash.extend(core->chain()[40], 2));
  run_for(1s);
  CHECK(says(error_of(client, "blockchain.header.get", {hashes[41].hex()}), 1, "not in active"));
  CHECK(says(error_of(client, "blockchain.transaction.get", {txid}), 2,
             "No such mempool or blockchain transaction."));
}

TEST_CASE_FIXTURE(served_world, "ranges, first use and outputs follow the chain and the mempool") {
  auto client = serve();
  CHECK(client.call("blockchain.scripthash.get_first_use", {script_hash}).is_null());
  mine({payment(1)});
  mine({payment(2)});
  core->add_transaction(child_of(payment(1)));
  run_for(1s);
  const auto heights = [&](const json& from, const json& to) {
    std::vector<int> found;
    for (const json& entry :
         client.call("blockchain.scripthash.get_history", {script_hash, from, to}))
      found.push_back(entry["height"]);
    return found;
  };
  CHECK(heights(0, 42) == std::vector{41});
  CHECK(heights(42, -1) == std::vector{42, 0});
  CHECK(heights(42, 42).empty());
  CHECK(heights(INT32_MAX, -1) == std::vector{0});
  CHECK(client.call("blockchain.scripthash.get_mempool", {script_hash}).at(0)["fee"] == 1'000);
  CHECK(client.call("blockchain.scripthash.get_first_use", {script_hash})["block_hash"] ==
        cash[core->chain()[41]].hash.hex());

  const auto output = [&](const transaction& paid, int index = 0) {
    return client.call("blockchain.utxo.get_info", {paid.txid().hex(), index});
  };
  CHECK(output(payment(1)).is_null());
  CHECK(output(payment(2), 1).is_null());
  CHECK(output(payment(2))["confirmed_height"] == 42);
  CHECK(output(child_of(payment(1))) ==
        json{{"scripthash", script_hash}, {"value", child_of(payment(1)).outputs[0].value}});
}

TEST_CASE_FIXTURE(served_world, "a list past its limit is an error, and the rest still works") {
  serve();
  for (block_height height = 1; height <= 4; ++height) mine({payment(height)});
  query::reader source{store().connection()};
  const serving_terms terms{.node = 1, .net = core->chain_network(), .list_entries_max = 3};
  served_chain chain{source, terms};
  const auto answer = [&](const std::string& method, const json& params) -> json {
    const json line{{"id", 1}, {"method", "blockchain.scripthash." + method}, {"params", params}};
    json_text out;
    try {
      write_answer(chain, electrum::parse_line(line.dump(), terms.net).requests.at(0), out,
                   [](std::size_t) {});
    } catch (const electrum::failure& refusal) {
      return static_cast<int>(refusal.code());
    }
    return json::parse(out.take());
  };
  const naive_server model{*core};
  CHECK(answer("get_history", {script_hash}) == 10001);
  CHECK(answer("get_history", {script_hash, 1, 100}) == 10001);
  CHECK(answer("listunspent", {script_hash}) == 10001);
  CHECK(answer("get_history", {script_hash, 42}).size() == 3);
  CHECK(answer("get_status", {script_hash}) == status_of(model.history(script)));
  CHECK(answer("get_balance", {script_hash}) == model.balance(script, "include_tokens"));
}

TEST_CASE_FIXTURE(served_world,
                  "notifications repeat an address as it was sent, until it is dropped") {
  auto client = serve();
  const std::string legacy =
      script_to_address(script, core->chain_network(), address_style::legacy).value();
  CHECK(client.call("blockchain.address.get_scripthash", {legacy}) == script_hash);
  CHECK(client.call("blockchain.address.subscribe", {legacy}).is_null());
  CHECK(client.call("blockchain.address.subscribe", {legacy}).is_null());
  client.call("blockchain.headers.subscribe");
  std::size_t before = client.heard().size();
  mine({payment(1)});
  REQUIRE(client.heard().size() == before + 2);
  CHECK(client.heard()[before]["method"] == "blockchain.headers.subscribe");
  CHECK(client.heard().back() ==
        json{{"jsonrpc", "2.0"},
             {"method", "blockchain.address.subscribe"},
             {"params", {legacy, status_of(naive_server{*core}.history(script))}}});

  CHECK(client.call("blockchain.address.unsubscribe", {legacy}) == true);
  CHECK(client.call("blockchain.scripthash.unsubscribe", {script_hash}) == false);
  CHECK(client.call("blockchain.headers.unsubscribe") == true);
  before = client.heard().size();
  mine({payment(2)});
  CHECK(client.heard().size() == before);
  CHECK(server_state()["watched"] == 0);
}

TEST_CASE_FIXTURE(served_world, "a block that pays a script nothing can still change its status") {
  auto client = serve();
  transaction parent = payment(1);
  parent.outputs[0].script = simnode::address_script(7);
  const transaction paid = child_of(parent);
  transaction spender = child_of(paid);
  spender.outputs[0].script = simnode::address_script(8);
  core->add_transactions({parent, paid, spender});
  run_for(1s);
  json before = client.call("blockchain.scripthash.subscribe", {script_hash});
  for (const transaction& next : {parent, paid, spender}) {
    mine({next});
    const json status = status_of(naive_server{*core}.history(script));
    CHECK(client.last_notified(script_hash) == status);
    CHECK(std::exchange(before, status) != status);
  }
}

TEST_CASE_FIXTURE(served_world,
                  "a batch that is answered late is followed by what changed meanwhile") {
  prepare(kind::cash, false);
  begin();
  simulation::wallet client{*this};
  client.send_line(json::array({client.request("blockchain.scripthash.subscribe", {script_hash}),
                                client.request("blockchain.headers.subscribe", json::array()),
                                client.request("blockchain.transaction.broadcast",
                                               {to_hex(payment(1).serialize())})})
                       .dump());
  run_for(100ms);
  mine({payment(2)});
  run_for(30s);
  json status;
  json tip;
  for (const json& line : client.heard()) {
    if (line.is_array()) {
      CHECK((status = line[0]["result"]).is_null());
      CHECK((tip = line[1]["result"])["height"] == 40);
    } else {
      (line["params"].size() == 2 ? status : tip) = line["params"].back();
    }
  }
  CHECK(status == status_of(naive_server{*core}.history(script)));
  CHECK(tip["height"] == 41);
}

TEST_CASE_FIXTURE(served_world, "a broadcast gets the txid, the node's reason, or a warning") {
  auto client = serve();
  const auto hex = [](const transaction& built) { return json{to_hex(built.serialize())}; };
  const std::string method = "blockchain.transaction.broadcast";
  CHECK(client.call(method, hex(payment(1))) == payment(1).txid().hex());
  CHECK(client.call("blockchain.scripthash.get_mempool", {script_hash}).size() == 1);
  CHECK(says(error_of(client, method, hex(payment(1, 2'000))), 1,
             "rejected by network rules.\n\ntxn-mempool-conflict"));
  CHECK(says(error_of(client, method, {"0100"}), 1, "TX decode failed"));

  const int lost = client.send(method, hex(payment(2)));
  core->acts.frozen = true;
  run_for(1s);
  send(to::broadcaster, msg::crash{});
  CHECK(says(client.await(lost)["error"], 2, "may or may not"));

  settings.electrum[0].broadcast = false;
  start();
  run_for(1s);
  simulation::wallet later{*this};
  CHECK(says(error_of(later, method, hex(payment(3))), 1, "set not to broadcast"));
}

TEST_CASE_FIXTURE(served_world, "a double-spend proof is notified, and lists its descendants") {
  auto client = serve();
  const std::string method = "blockchain.transaction.dsproof.";
  const transaction paid = payment(1);
  const std::string txid = paid.txid().hex();
  core->add_transaction(paid);
  CHECK(client.call(method + "subscribe", {txid}).is_null());
  core->offer(payment(1, 2'000), {});
  run_for(6s);
  const json proof = client.last_notified(txid).value();
  CHECK(proof["outpoint"] == json{{"txid", paid.inputs[0].previous.hash.hex()}, {"vout", 0}});
  CHECK(proof["descendants"] == json{txid});

  core->add_transaction(child_of(paid));
  run_for(6s);
  const json grown = client.last_notified(txid).value();
  CHECK(grown["descendants"].size() == 2);
  CHECK(client.call(method + "get", json::array({proof["dspid"]})) == grown);
  CHECK(client.call(method + "get", {child_of(paid).txid().hex()}) == grown);
  CHECK(client.call(method + "list").size() == 2);
  mine({paid});
  CHECK(client.last_notified(txid).value().is_null());
}

}  // namespace dovetail::test

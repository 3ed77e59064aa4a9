#include "storage/answers/search.hpp"

#include <fmt/format.h>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("search");

/// Nodes "a" and "b" are on Bitcoin Cash, and "c" on Litecoin.
struct searched_store : query_fixture {
  searched_store() : query_fixture{3} {
    writer.register_node("ltc-regtest", *config::find_network("ltc-regtest"));
    writer.connection().run("UPDATE node SET network = 'ltc-regtest' WHERE name = 'c'");
  }

  json search(const std::string& text, std::optional<std::string> node = {}) {
    return query::search_answer(source, {text}, {std::move(node), config::builtin_networks()});
  }

  /// One list of an answer, put together from pages of 7.
  json paged(const std::string& text, const std::string& kind, const std::string& list) {
    json all = json::array();
    query::context asked = view_of(1);
    asked.list_max = 7;
    asked.list_start = [&](std::string_view name) { return name == list ? all.size() : 0; };
    for (;;) {
      const json page = query::search_answer(source, {text}, asked).at(kind).at(list);
      REQUIRE(page.size() <= asked.list_max);
      if (page.empty()) return all;
      all.insert(all.end(), page.begin(), page.end());
    }
  }
};

TEST_CASE_FIXTURE(searched_store, "a result is shown on its own network, whichever node is asked") {
  const auto reward = coinbase(1, {{900, owner(1)}});
  const auto spender = spending({{reward.txid(), 0}}, {{800, owner(2)}});
  const int first = mine({reward}, 3);
  const int second = mine({spender}, 3);
  const std::string address = *script_to_address(owner(1), *config::find_network("ltc-regtest"));
  for (const auto& node : {std::optional<std::string>{}, {"a"}, {"c"}}) {
    const json found = search(reward.txid().hex(), node);
    CHECK(found["view"]["node_name"] == "c");
    CHECK(found["view"]["coin"] == "LTC");
    CHECK(found["transaction"]["nodes"][0]["confirmations"] == 2);
    CHECK(found["transaction"]["outputs"][0]["address"] == address);
    CHECK(found["transaction"]["outputs"][0]["spent_by"].size() == 1);
    CHECK(search(blocks[first].hash.hex(), node)["block"]["confirmations"] == 2);
  }
  const json command = query::transaction_answer(source, reward.txid().hex(), view_of(1));
  CHECK(command["network"] == "ltc-regtest");
  CHECK(command["outputs"][0]["address"] == address);
  CHECK(command["nodes"][0]["status"] == "absent");

  const auto cash = *script_to_address(owner(1), *config::find_network("bch-regtest"));
  CHECK(search(cash, "c")["view"]["network"] == "bch-regtest");

  follow(3, first);
  const int rival = mine({}, 3);
  const json stale = search(blocks[second].hash.hex(), "a");
  CHECK(stale["view"]["node_name"] == "c");
  CHECK(stale["block"]["confirmations"] == 0);
  CHECK(stale["block"]["replaced_by"] == blocks[rival].hash.hex());
  CHECK(search(spender.txid().hex(), "a")["view"]["node_name"] == "c");
}

TEST_CASE_FIXTURE(searched_store, "within its network, the node that is asked keeps its say") {
  const auto reward = coinbase(1, {{900, owner(1)}});
  follow(2, mine({reward}));
  const auto first = spending({{reward.txid(), 0}}, {{800, owner(2)}});
  add_to_mempool(first);
  const json nodes = search(first.txid().hex(), "b")["transaction"]["nodes"];
  REQUIRE(nodes.size() == 2);
  CHECK(nodes[0]["node_name"] == "b");
  CHECK(nodes[0]["status"] == "absent");
  CHECK(nodes[1]["status"] == "mempool");

  const auto second = spending({{reward.txid(), 0}}, {{700, owner(2)}});
  add_to_mempool(second);
  CHECK(search(first.txid().hex(), "b")["transaction"]["nodes"][0]["replaced_by"] ==
        second.txid().hex());
}

TEST_CASE_FIXTURE(searched_store, "what people type is found, or refused for its true cause") {
  const auto reward = coinbase(1, {{900, owner(1)}});
  mine({reward});
  const std::string txid = reward.txid().hex();
  for (const std::string& text :
       {"0x" + txid, "\\x" + txid, "\"\\\\x" + txid + '"', "x'" + txid + "'", " " + txid + "\n",
        txid + ":0", to_hex(reward.txid().data)}) {
    CAPTURE(text);
    CHECK(search(text)["transaction"]["hash"] == txid);
  }
  CHECK(query::transaction_answer(source, "0x" + txid, {})["hash"] == txid);
  const auto address = *script_to_address(owner(1), *config::find_network("bch-regtest"));
  for (const std::string& text : {address + "?amount=1", "script:0x" + to_hex(owner(1))}) {
    CHECK(search(text, "a")["address"]["balance_satoshis"] == "900");
  }
  for (const char* text : {"2500", "2,500", "2 500", "2.500", "2_500", "#2,500"}) {
    CHECK_THROWS_WITH_AS(search(text, "a"), doctest::Contains("no block 2500:"), query::not_found);
  }
  const std::pair<std::string, const char*> mistakes[] = {
      {txid.substr(1), "64 hex digits, and this has 63"},
      {"0x" + txid + "0", "this has 65"},
      {txid.substr(0, 9) + "O" + txid.substr(10), "character 10"},
      {to_hex(owner(1)), "script:"},
      {"2,50", "not a height"},
      {"1,000.000", "not a height"},
      {"-1", "not a height"},
      {"99999999999", "not a height"},
      {"hello", "not a height, a hash or an address"},
      {address.substr(0, address.size() - 1), "checksum"},
      {" ", "give a height"}};
  for (const auto& mistake : mistakes) {
    CHECK_THROWS_WITH_AS(search(mistake.first, "a"), doctest::Contains(mistake.second),
                         query::bad_question);
  }
}

TEST_CASE_FIXTURE(searched_store, "a payment link is shown on the network that it names") {
  const std::string shared = *script_to_address(owner(1), *config::find_network("ltc-regtest"));
  CHECK(search(shared, "a")["view"]["coin"] == "BCH");
  for (const std::string& link :
       {"litecoin:" + shared, "LITECOIN:" + shared + "?amount=1", "litecoin://" + shared}) {
    CHECK(search(link, "a")["view"]["coin"] == "LTC");
  }
  CHECK_THROWS_WITH_AS(search("bitcoin:" + shared + "?amount=1", "a"),
                       doctest::Contains("there is no Bitcoin node"), query::not_found);
}

TEST_CASE_FIXTURE(searched_store, "a token that a node lacks is not taken for its transaction") {
  const auto base = coinbase(1, {{900, owner(1)}});
  const std::string category = base.txid().hex();
  const int before = mine({base});
  follow(2, before);
  CHECK(search(category, "b").contains("transaction"));
  CHECK(query::search_answer(source, {category, query::hash_meaning::token}, view_of(2))
            .contains("absent_token"));

  mine({spending({{base.txid(), 0}}, {token_output({base.txid(), 5}, owner(2))})});
  CHECK(search(category, "b")["absent_token"]["held_by"] == "a");
  CHECK(search(category, "a").contains("token"));
  CHECK(search(category + ":0", "a").contains("transaction"));
  follow(1, before);
  CHECK(search(category, "a").at("absent_token").at("held_by").is_null());
}

TEST_CASE_FIXTURE(searched_store, "an unused address names the payments that left its network") {
  const auto payment = coinbase(1, {{900, owner(7)}});
  mine({payment});
  follow(1, genesis);
  mine({coinbase(2, {{900, owner(7)}})}, 3);
  const json found = search("script:" + to_hex(owner(7)), "a")["address"];
  CHECK(found["transaction_count"] == 0);
  CHECK(found["uncounted_payments"] == json::array({payment.txid().hex()}));
}

TEST_CASE_FIXTURE(searched_store, "a child that was replaced with its parent keeps its fee") {
  const auto reward = coinbase(1, {{900, owner(1)}});
  mine({reward});
  const auto parent = spending({{reward.txid(), 0}}, {{800, owner(2)}});
  const auto child = spending({{parent.txid(), 0}}, {{770, owner(3)}});
  add_to_mempool(parent);
  add_to_mempool(child);
  add_to_mempool(spending({{reward.txid(), 0}}, {{600, owner(4)}}));
  const json found = search(child.txid().hex(), "a")["transaction"];
  CHECK(found["nodes"][0]["status"] == "replaced");
  CHECK(found["fee_satoshis"] == "30");
  CHECK(found["inputs"][0]["value_satoshis"] == "800");
}

TEST_CASE_FIXTURE(searched_store, "a byte of witness weighs one, and any other four") {
  const auto reward = coinbase(1, {{900, owner(1)}});
  auto spender = spending({{reward.txid(), 0}}, {{800, owner(2)}});
  spender.inputs[0].witness = {bytes(71, 1), bytes(33, 2)};
  const std::size_t witness_bytes =
      spender.serialize().size() - spender.serialize_stripped().size();
  const json block = search(blocks[mine({reward, spender}, 3)].hash.hex())["block"];
  CHECK(block["weight"] == 4 * block["size_bytes"].get<std::size_t>() - 3 * witness_bytes);
  CHECK(block["witness_transaction_count"] == 1);
  const json found = search(spender.txid().hex())["transaction"];
  const std::size_t weight = 4 * spender.serialize().size() - 3 * witness_bytes;
  CHECK(found["weight"] == weight);
  CHECK(found["witness_hash"] == sha256d(spender.serialize()).hex());
  CHECK(found["virtual_size"] == (weight + 3) / 4);

  const json cash = search(blocks[mine()].hash.hex())["block"];
  CHECK(cash["virtual_size"] == cash["size_bytes"]);
}

TEST_CASE_FIXTURE(searched_store, "the pages of each list add up to the whole") {
  constexpr std::uint8_t length = 20;
  const auto base = coinbase(1, {{9'000, owner(1)}});
  mine({base});
  std::vector<transaction_output> minted;
  for (std::uint8_t i = 0; i < length; ++i) {
    minted.push_back(token_output({base.txid(), 1 + i % 3, nft_capability::none}, owner(100 + i)));
  }
  std::vector<transaction> steps{spending({{base.txid(), 0}}, {{1, owner(1)}})};
  steps[0].outputs.insert(steps[0].outputs.end(), minted.begin(), minted.end());
  std::vector<outpoint> swept;
  for (std::uint8_t i = 0; i < length; ++i) {
    const hash256 category = sha256(owner(i));
    steps.push_back(
        spending({{steps.back().txid(), 0}},
                 {{1, owner(1)}, token_output({category, 1}, owner(1)), {1, owner(2)}}));
    swept.push_back({steps.back().txid(), 2});
  }
  mine(steps);
  const auto sweep = spending(swept, {{1, owner(1)}});
  add_to_mempool(sweep);

  const std::string script = "script:" + to_hex(owner(1));
  const std::array<std::string, 3> lists[] = {{"2", "block", "transactions"},
                                              {sweep.txid().hex(), "transaction", "inputs"},
                                              {steps[0].txid().hex(), "transaction", "outputs"},
                                              {script, "address", "history"},
                                              {script, "address", "unspent_outputs"},
                                              {script, "address", "tokens"},
                                              {base.txid().hex(), "token", "holders"},
                                              {base.txid().hex(), "token", "nonfungible_tokens"},
                                              {base.txid().hex(), "token", "authchain"}};
  for (const auto& each : lists) {
    CAPTURE(each[2]);
    const json whole = search(each[0], "a").at(each[1]).at(each[2]);
    CHECK(whole.size() >= length);
    CHECK(paged(each[0], each[1], each[2]) == whole);
  }
  CHECK(search(base.txid().hex(), "c")["token"]["holders"][0]["token_address"]
            .get<std::string>()
            .starts_with("bchreg:z"));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

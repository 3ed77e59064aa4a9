#include <fmt/format.h>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "messages/chain/script.hpp"
#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {
namespace {

json about_script(query_fixture& store, byte_view script, node_id node = 1) {
  return query::address_answer(store.source, {to_hex(script), true}, store.view_of(node));
}

}  // namespace

TEST_CASE("a spender that was replaced or reorganised away does not count") {
  query_fixture store;
  const auto paid = coinbase(1, {{900, owner(1)}});
  const int fork = store.mine({paid});
  const auto first = spending({{paid.txid(), 0}}, {{800, owner(2)}});
  store.add_to_mempool(first);
  CHECK(about_script(store, owner(1))["balance_satoshis"] == 0);
  CHECK(about_script(store, owner(1))["unconfirmed_satoshis"] == -900);

  store.mine({spending({{paid.txid(), 0}}, {{700, owner(3)}})});
  CHECK(about_script(store, owner(2))["balance_satoshis"] == 0);
  CHECK(about_script(store, owner(3))["balance_satoshis"] == 700);
  CHECK(query::transaction_answer(store.source, first.txid().hex(), {})["nodes"][0]["status"] ==
        "replaced");

  store.follow(1, fork);
  CHECK(about_script(store, owner(1))["balance_satoshis"] == 900);
  CHECK(about_script(store, owner(3))["balance_satoshis"] == 0);
}

TEST_CASE("each node's copy keeps its own witness, and the id stays with the first") {
  query_fixture store{2};
  auto shared = spending({{store.blocks[0].content.transactions[0].txid(), 0}}, {{40, owner(1)}});
  std::vector<bytes> raws;
  std::vector<json> ids;
  for (const node_id node : {1, 2}) {
    shared.inputs[0].witness = {bytes(3, node)};
    store.mine({shared}, node);
    raws.push_back(shared.serialize());
    ids.push_back(query::transaction_answer(store.source, shared.txid().hex(),
                                            store.view_of(node))["internal_id"]);
  }
  CHECK(ids[0] == ids[1]);
  for (const node_id node : {1, 2}) {
    CHECK(*query::locate_transaction(store.source, shared.txid().hex(), store.view_of(node)).raw ==
          raws[node - 1]);
  }
  CHECK(store.sql("SELECT count(*) FROM tx WHERE NOT is_coinbase").at(0) == "1");
}

TEST_CASE("two P2SH32 scripts that differ in the last byte of their hash stay apart") {
  query_fixture store;
  bytes hash(32, 9);
  const bytes first = p2sh_script(hash);
  hash.back() = 10;
  const bytes second = p2sh_script(hash);
  store.mine({coinbase(1, {{1, first}, {2, second}})});
  CHECK(about_script(store, first)["balance_satoshis"] == 1);
  CHECK(about_script(store, second)["balance_satoshis"] == 2);
  CHECK(store.sql(
            fmt::format("SELECT value_satoshis FROM output WHERE has_prefix(locking_bytecode, {})",
                        literal(second))) == std::vector<std::string>{"2"});
}

TEST_CASE("sums stay exact past 63 bits") {
  constexpr auto most = std::numeric_limits<std::int64_t>::max();
  query_fixture store;
  const hash256 category = sha256(owner(1));
  const auto supply_after_another = [&](std::uint32_t tag) {
    store.mine({coinbase(tag, {token_output({category, most}, owner(1))})});
    return query::token_answer(store.source, category.hex(), {})["supply"]["fungible_token_amount"]
        .dump();
  };
  CHECK(supply_after_another(1) == "9223372036854775807");
  CHECK(supply_after_another(2) == "18446744073709551614");
  CHECK(supply_after_another(3) == "\"27670116110564327421\"");
}

TEST_CASE("an address is taken in every form, and a wrong one is explained") {
  query_fixture store;
  store.mine({coinbase(1, {{900, owner(1)}})});
  const auto ask = [&](const std::string& text) {
    return query::address_answer(store.source, {text}, store.view_of(1));
  };
  const network& net = *config::find_network("bch-regtest");
  const std::string plain = script_to_address(owner(1), net).value();
  std::string upper = plain;
  std::ranges::transform(upper, upper.begin(), toupper);
  for (const auto& form : {plain, upper, plain.substr(plain.find(':') + 1), " " + plain + "\r\n",
                           script_to_address(owner(1), net, address_style::token_aware).value(),
                           script_to_address(owner(1), net, address_style::legacy).value()}) {
    CHECK(ask(form)["balance_satoshis"] == 900);
  }
  std::string mistyped = plain;
  mistyped.back() = mistyped.back() == 'q' ? 'p' : 'q';
  CHECK_THROWS_WITH_AS(ask(mistyped), doctest::Contains("checksum"), query::bad_question);
  CHECK_THROWS_WITH_AS(
      ask(script_to_address(owner(1), *config::find_network("bch-mainnet")).value()),
      doctest::Contains("bch-mainnet"), query::bad_question);
}

TEST_CASE("a height needs a node when there are several, and a hash does not") {
  query_fixture store{2};
  CHECK_THROWS_WITH_AS(query::block_answer(store.source, "0", {}),
                       doctest::Contains("choose one of a, b"), query::unknown_node);
  CHECK(query::block_answer(store.source, store.blocks[0].hash.hex(), {})["accepted_by"] ==
        json::array({"a", "b"}));
  for (const char* text : {"", "-1", "1x", "99999999999", "00ff"}) {
    CHECK_THROWS_AS(query::block_answer(store.source, text, store.view_of(1)), query::bad_question);
  }
}

TEST_CASE("a long list is handed over row by row, and left out of the answer") {
  query_fixture store;
  const auto paid = coinbase(1, {50, {7, owner(1)}});
  store.mine({paid});
  const json whole = about_script(store, owner(1));
  query::context asked = store.view_of(1);
  json taken;
  asked.take_list = [&](const json& so_far, std::string_view key, const query::row_list& rows) {
    CHECK(so_far["balance_satoshis"] == 350);
    json& list = taken[std::string{key}] = json::array();
    rows([&](json row) { list.push_back(std::move(row)); });
  };
  const json rest = query::address_answer(store.source, {to_hex(owner(1)), true}, asked);
  for (const char* key : {"tokens", "unspent_outputs", "history"}) {
    CHECK_FALSE(rest.contains(key));
    CHECK(taken[key] == whole[key]);
  }
  CHECK(taken["unspent_outputs"][49]["output_index"] == 49);
}

TEST_CASE("the newest page of a busy address shows a spend of its oldest output") {
  query_fixture store;
  const auto oldest = coinbase(0, {{900, owner(1)}});
  store.mine({oldest});
  for (std::uint32_t tag = 1; tag <= 30; ++tag) store.mine({coinbase(tag, {{1, owner(1)}})});
  const auto spender = spending({{oldest.txid(), 0}}, {{800, owner(2)}});
  store.mine({spender});
  json answer = query::address_answer(store.source, {to_hex(owner(1)), true, 3, {}, true}, {});
  CHECK(answer["history"][0]["transaction_hash"] == spender.txid().hex());
  CHECK(answer["history"][0]["sent_satoshis"] == 900);
  CHECK(answer["history"][2]["height"] == 30);
}

}  // namespace dovetail::test

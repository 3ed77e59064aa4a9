#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "tests/storage/query/payments_payee.hpp"

namespace dovetail::test::paying {

using doctest::Contains;

TEST_CASE("payments: one comes unconfirmed, then mined, and again after a reorganisation") {
  query_fixture store;
  payee shop{store, {.from = 0, .follow = true}};
  CHECK(shop.news() == told{"tip 0"});
  store.add_to_mempool(payment_of(5));
  CHECK(shop.news() == told{"payment 5 at null"});
  store.mine({payment_of(5)});
  CHECK(shop.news() == told{"payment 5 at 1", "tip 1"});
  CHECK(shop.news().empty());
  store.follow(1, query_fixture::genesis);
  store.add_to_mempool(payment_of(5));
  CHECK(shop.news() == told{"rewind 0", "payment 5 at null", "tip 0"});
}

TEST_CASE("payments: a token's amount is text, and a false token pays nobody") {
  const token_view token{hash256{{9}}, std::numeric_limits<std::int64_t>::max()};
  const auto payer = spending({{hash256{{7}}, 0}}, {token_output(token, owner(1))});
  query_fixture store;
  store.mine({payer});
  payee shop{store, {.from = 1}};
  CHECK(shop.news() == told{"payment 800 at 1", "tip 1"});
  CHECK(shop.events[0]["fungible_token_amount"] == "9223372036854775807");
  CHECK(shop.events[0]["token_category"] == token.category.hex());
  CHECK(shop.events[0]["block_hash"] == store.blocks[1].hash.hex());
  CHECK(shop.events[0]["address"] ==
        script_to_address(owner(1), *config::find_network("bch-regtest")).value());

  query_fixture other{0};
  other.writer.register_node("a", *config::find_network("btc-regtest"));
  const int paid = other.make(query_fixture::genesis, {payer});
  other.commit({.chains = {{1, -1, {other.blocks[0].hash, other.blocks[paid].hash}}}});
  other.save(paid);
  CHECK(payee{other, {.from = 0}}.news() == told{"tip 1"});
  CHECK_THROWS_WITH_AS(payee(other, {.after = shop.last()}).news(), Contains{"another network"},
                       query::bad_question);
}

TEST_CASE("payments: a repeated coinbase pays once") {
  query_fixture store;
  for (int i = 0; i < 2; ++i) store.mine({coinbase(1, {{50, owner(1)}})});
  CHECK(payee{store, {.from = 0}}.news() == told{"payment 50 at 1", "tip 2"});
}

TEST_CASE("payments: a proof is told once, of descendants too, and a replacement names its rival") {
  query_fixture store;
  const transaction parent = payment_of(5, 1);
  store.add_to_mempool(parent);
  payee shop{store, {.from = 1, .follow = true}};
  CHECK(shop.news() == told{"payment 5 at null", "tip 0"});

  bytes proof;
  byte_writer out{proof};
  out.hash(parent.inputs[0].previous.hash).u32(1);
  for (std::uint8_t spender = 1; spender <= 2; ++spender) {
    out.raw(bytes(108, spender)).u8(1).sized_bytes(bytes(65, spender));
  }
  store.commit({.mempools = {{.node = 1, .proofs = {std::make_shared<const bytes>(proof)}}}});
  CHECK(shop.news() == told{"double_spend"});
  store.add_to_mempool(spending({{parent.txid(), 0}}, {{4, owner(1)}}));
  CHECK(shop.news() == told{"payment 4 at null", "double_spend"});
  CHECK(payee{store, {.after = shop.last()}}.news() ==
        told{"payment 5 at null", "payment 4 at null", "double_spend", "double_spend", "tip 0"});

  store.add_to_mempool(payment_of(3, 1));
  CHECK(shop.news() == told{"dropped replaced", "dropped replaced", "payment 3 at null"});
  CHECK(shop.events.at(shop.events.size() - 2)["replaced_by"] == payment_of(3, 1).txid().hex());
}

TEST_CASE("payments: a departure is noticed without its history row") {
  query_fixture store;
  store.add_to_mempool(payment_of(5));
  payee shop{store, {.from = 1, .follow = true}};
  shop.news();
  store.commit({.mempools = {{1, {}, {payment_of(5).txid()}}}});
  store.writer.connection().run("DELETE FROM node_transaction_history");
  CHECK(shop.news() == told{"dropped evicted"});
}

TEST_CASE("payments: M4: a mempool that Dovetail empties drops nothing") {
  query_fixture store;
  store.add_to_mempool(payment_of(5, 1));
  payee shop{store, {.from = 1, .follow = true}};
  shop.news();
  store.commit({.followed = std::set<node_id>{}});
  CHECK(shop.news() == told{"tip 0"});
  CHECK(shop.events.back()["out_of_touch"] == true);
  store.commit({.followed = std::set<node_id>{1}});
  CHECK(shop.news() == told{"tip 0"});
  store.mine({payment_of(4, 1)});
  CHECK(shop.news() == told{"dropped replaced", "payment 4 at 1", "tip 1"});
}

TEST_CASE("payments: payments are dropped before their mined rival comes, however short a step") {
  for (const std::size_t events_per_step : {std::size_t{1}, std::size_t{1000}}) {
    query_fixture store;
    const transaction parent = payment_of(5, 1);
    store.add_to_mempool(parent);
    store.add_to_mempool(spending({{parent.txid(), 0}}, {{4, owner(1)}}));
    store.add_to_mempool(payment_of(7));
    payee shop{
        store, {.from = 1, .follow = true}, {.limits = {.events_per_step = events_per_step}}};
    shop.news();
    shop.events.clear();
    store.mine({payment_of(6, 1)});
    REQUIRE(shop.news() == told{"dropped replaced", "dropped replaced", "payment 6 at 1", "tip 1"});
    CHECK(shop.events[0].at("still_paid") == true);
    CHECK(shop.cursor_of(1).at.height == 0);
  }
}

TEST_CASE("payments: M6: a payment is replaced however its rival came") {
  query_fixture store;
  const transaction rival = payment_to(2, 1);
  transaction lost = payment_of(5, 1);
  std::int64_t confirmations = 0;
  bool is_mined = true;
  SUBCASE("after an eviction") { is_mined = false; }
  SUBCASE("in a reorganisation") {}
  SUBCASE("in a reorganisation, under a stream with confirmations") { confirmations = 1; }
  payee shop{store, {.from = 1, .confirmations = confirmations, .follow = true}};
  is_mined ? void(store.mine({lost, payment_of(6)})) : store.add_to_mempool(lost);
  shop.news();
  if (is_mined) {
    const int winner = store.make(query_fixture::genesis, {rival, payment_of(6)});
    store.follow(1, winner);
    CHECK(shop.news() == told{"rewind 0", "tip 0"});
    store.save(winner);
    CHECK(shop.news() == told{"payment 6 at 1", "dropped replaced", "tip 1"});
    shop.events.pop_back();
  } else {
    store.commit({.mempools = {{1, {}, {lost.txid()}}}});
    store.add_to_mempool(rival);
    CHECK(shop.news() == told{"dropped replaced"});
  }
  CHECK(shop.events.back()["transaction_hash"] == lost.txid().hex());
  CHECK(shop.events.back()["replaced_by"] == rival.txid().hex());
  CHECK(shop.news().empty());
}

TEST_CASE("payments: M4: a stream moves to a spare, and drops only what a node has dropped") {
  query_fixture store{2};
  const int shared = store.mine({payment_of(1)});
  for (const int value : {5, 6, 7, 8}) store.add_to_mempool(payment_of(value));
  store.add_to_mempool(payment_of(5), 2);
  payee shop{store, {.from = 0, .follow = true}};
  payee bound{store, {.from = 2, .node = "a", .follow = true}};
  CHECK(shop.news().size() == 6);
  bound.news();

  for (payee* each : {&shop, &bound}) each->feed.advise({.chosen = {"b"}, .down = {"a"}});
  CHECK(bound.news() == told{"tip 1"});
  CHECK(bound.events.back()["out_of_touch"] == true);
  CHECK(shop.news() == told{"tip 1"});
  CHECK(shop.events.back()["node"] == "b");
  CHECK(shop.events.back()["held_up"].get<std::string>().starts_with("the cursor, at 1, is ahead"));
  store.follow(2, shared);
  CHECK(shop.news() == told{"tip 1"});
  CHECK(shop.events.back()["held_up"].is_null());

  store.add_to_mempool(payment_of(6), 2);
  CHECK(shop.news().empty());
  store.add_to_mempool(payment_to(2, 7), 2);
  CHECK(shop.news() == told{"dropped replaced"});
  store.commit({.mempools = {{1, {}, {payment_of(6).txid(), payment_of(8).txid()}}}});
  CHECK(shop.news() == told{"dropped evicted"});
  CHECK(shop.events.back()["transaction_hash"] == payment_of(8).txid().hex());

  store.mine({payment_of(5)}, 2);
  store.mine();
  CHECK(shop.news() == told{"payment 5 at 2", "tip 2"});
  shop.feed.advise({.chosen = {"a"}});
  CHECK(shop.news() == told{"rewind 1", "tip 2", "dropped evicted", "payment 5 at null",
                            "payment 7 at null", "tip 2"});
}

TEST_CASE("payments: a request without a node finds its network by its addresses or cursor") {
  query_fixture store;
  const network& bitcoin = *config::find_network("btc-regtest");
  const node_id other = store.writer.register_node("b", bitcoin);
  store.commit({.chains = {{other, -1, {store.blocks[0].hash}}}});
  const auto address_on = [](const network& net, std::uint8_t number) {
    const bytes script = net.family == chain_family::bch
                             ? owner(number)
                             : from_hex("0014" + std::string(40, '1')).value();
    return payments::watched_text{script_to_address(script, net).value()};
  };
  payee shop{store, {.watched = {owners({1})[0], address_on(bitcoin, 1)}, .from = 1}};
  shop.news();
  CHECK(shop.feed.node().name == "b");
  payee resumed{store, {.after = shop.last(), .confirmations = 1}};
  resumed.news();
  CHECK(resumed.feed.node().name == "b");
  payee cash{store, {.watched = {address_on(*config::find_network("bch-regtest"), 1)}, .from = 1}};
  cash.news();
  CHECK(cash.feed.node().name == "a");
  CHECK_THROWS_AS(payee(store, {.from = 1}).news(), query::unknown_node);
}

TEST_CASE("payments: nothing comes from beyond a gap, and mining there drops nothing") {
  query_fixture store;
  store.add_to_mempool(payment_of(2));
  payee shop{store, {.from = 0, .follow = true}};
  shop.news();
  const int missing = store.make(query_fixture::genesis, {payment_of(1)});
  store.follow(1, missing);
  store.mine({payment_of(2)});
  CHECK(shop.news().empty());
  CHECK(shop.feed.hindrance() == "blocks 1 are not stored");
  SUBCASE("it is filled") {
    store.save(missing);
    CHECK(shop.news() == told{"payment 1 at 1", "payment 2 at 2", "tip 2"});
  }
  SUBCASE("the block beyond it goes") {
    store.follow(1, query_fixture::genesis);
    CHECK(shop.news() == told{"dropped evicted"});
  }
}

TEST_CASE("payments: confirmations hold back payments, the tip and the cursor") {
  query_fixture store;
  mine_payments(store, 3);
  store.add_to_mempool(payment_of(9));
  payee shop{store, {.from = 0, .confirmations = 3, .follow = true}};
  CHECK(shop.news() == told{"payment 1 at 1", "tip 1"});
  CHECK(shop.last().at.height == 1);
  store.follow(1, store.chain(1)[2]);
  store.mine();
  store.mine();
  CHECK(shop.news() == told{"payment 2 at 2", "tip 2"});
  CHECK(payee{store, {.from = 0, .confirmations = 9}}.news() == told{"tip -1"});
  payee stricter{store, {.after = shop.last(), .confirmations = 4}};
  CHECK(stricter.news() == told{"tip 1"});
  CHECK(stricter.last() == shop.last());
}

TEST_CASE("payments: one address is found without reading the other blocks") {
  query_fixture store;
  for (int i = 0; i < 40; ++i) {
    const int paid = i == 20 ? 1 : 2;
    std::vector<transaction> block(5, spending({{hash256{{7}}, 0}}, {{i, owner(paid)}}));
    for (std::uint32_t at = 0; at < block.size(); ++at)
      block[at].inputs[0].previous.index = i * 9 + at;
    store.mine(block);
  }
  while (store.upkeep()) continue;
  store.writer.connection().run(
      "DELETE FROM block_piece WHERE id >> 20 !="
      " (SELECT first_transaction FROM block WHERE height = 21)");
  CHECK(payee{store, {.from = 0}}.news().size() == 6);
}

TEST_CASE("payments: what the index said is not used after a reorganisation above the cursor") {
  query_fixture store;
  mine_payments(store, 2);
  store.mine();
  payee shop{store, {.from = 0}, {.limits = {.events_per_step = 1, .block_cost = 10'000}}};
  CHECK(shop.feed.next(store.source, {}).events.size() == 1);
  store.follow(1, store.chain(1)[2]);
  store.mine({payment_of(3)});
  CHECK(shop.news() == told{"payment 2 at 2", "payment 3 at 3", "tip 3"});
}

TEST_CASE("payments: a body that is not understood is refused with the reason") {
  const std::map<std::string, const char*> cases{
      {"{", "not JSON"},
      {"[]", "JSON object"},
      {R"({"from": 0})", "nothing to watch"},
      {R"({"scripts": ["51"]})", "one place to start"},
      {R"({"scripts": ["51"], "from": -1})", "from must be a whole number"},
      {R"({"scripts": ["51"], "from": 18446744073709551615})", "between 0 and"},
      {R"({"scripts": ["51"], "after": ""})", "is not a cursor"},
      {R"({"scripts": ["51"], "from": 0, "confirmation": 6})", "unknown key"},
      {R"({"scripts": ["51"], "from": 0, "follow": "no"})", "true or false"},
      {R"({"addresses": ["x", 7], "from": 0})", "addresses[1]"},
      {R"({"scripts": ["51"], "from": 0, "gap": 5})", "need a wallet"},
      {R"x({"wallet": "raw(51)", "from": 0, "gap": 0})x", "gap"},
      {R"({"addresses": [[[]]]})", "lists of strings"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH_AS(payments::parse_body(each.first), Contains{each.second},
                         query::bad_question);
  }
}

}  // namespace dovetail::test::paying

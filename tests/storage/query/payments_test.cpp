#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "storage/core/checksum.hpp"
#include "storage/payments/feed.hpp"
#include "tests/storage/query/fixture.hpp"

namespace dovetail::test {
namespace {

using told = std::vector<std::string>;
using doctest::Contains;

transaction payment_of(std::int64_t value, std::uint32_t coin = 0) {
  return spending({{hash256{{7}}, coin == 0 ? static_cast<std::uint32_t>(value) : coin}},
                  {{value, owner(1)}});
}

std::vector<payments::watched_text> owners(const std::vector<std::uint8_t>& numbers) {
  std::vector<payments::watched_text> list;
  for (const std::uint8_t number : numbers)
    list.push_back({to_hex(owner(number)), payments::watched_text::kind::script});
  return list;
}

transaction payment_to(std::uint8_t number, std::uint32_t value) {
  return spending({{hash256{{7}}, value}}, {{value, owner(number)}});
}

/// A feed of owner 1's payments, unless the request lists others.
struct payee {
  payee(query_fixture& store, payments::request asked, payments::feed_setting setting = {})
      : source{&store.source}, feed{watching(std::move(asked)), std::move(setting)} {}

  static payments::request watching(payments::request asked) {
    if (asked.watched.empty()) asked.watched = owners({1});
    return asked;
  }

  /// What is new, in short: "payment 5 at 2", "tip 2".
  told news() {
    told lines;
    for (auto then = payments::feed::state::working; then == payments::feed::state::working;) {
      const auto batch = feed.next(*source, {});
      then = batch.then;
      for (const json& event : batch.events) {
        std::string& line = lines.emplace_back(event.at("event"));
        if (line == "payment") line += " " + event.at("value_satoshis").dump() + " at";
        if (event.contains("height")) line += " " + event.at("height").dump();
        if (event.contains("reason")) line += " " + event.at("reason").get<std::string>();
        events.push_back(event);
      }
    }
    return lines;
  }
  payments::cursor cursor_of(std::size_t index) const {
    return payments::cursor::parse(events.at(index).at("cursor").get<std::string>());
  }
  payments::cursor last() const { return cursor_of(events.size() - 1); }

  query::reader* source;
  payments::feed feed;
  std::vector<json> events;
};

payments::cursor tip_cursor(query_fixture& store) {
  payee reading{store, {.from = 0}};
  reading.news();
  return reading.last();
}

/// The same blocks in any fixture.
void mine_payments(query_fixture& store, int count) {
  for (int i = 1; i <= count; ++i) store.mine({payment_of(i)});
}

}  // namespace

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
  CHECK(shop.news() == told{"payment 4 at 1", "dropped replaced", "tip 1"});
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

TEST_CASE("payments: a tip is repeated on demand, with a cursor that resumes where it waits") {
  query_fixture store;
  payee shop{store, {.from = 3, .follow = true}};
  CHECK(shop.news().empty());
  shop.feed.repeat_tip();
  CHECK(shop.news() == told{"tip 2"});
  CHECK(shop.events.back()["held_up"] ==
        "height 3 is ahead of this Dovetail, whose chain ends at 0");
  mine_payments(store, 3);
  CHECK(payee{store, {.after = shop.last()}}.news() == told{"payment 3 at 3", "tip 3"});
  CHECK(shop.news() == told{"payment 3 at 3", "tip 3"});
  shop.feed.repeat_tip();
  CHECK(shop.news() == told{"tip 3"});
  CHECK(shop.news().empty());
}

TEST_CASE("payments: addresses that are added to a cursor's list get their earlier payments") {
  query_fixture store;
  store.mine({payment_to(2, 9)});
  store.mine({payment_to(1, 1)});
  store.mine({payment_to(2, 2), payment_to(1, 3)});
  store.mine({payment_to(3, 4)});
  payee before{store, {.watched = owners({1, 10, 11}), .from = 2}};
  before.news();
  const auto resumed = [&](const std::vector<std::uint8_t>& numbers) {
    return payee{store, {.watched = owners(numbers), .after = before.last()}};
  };
  for (const auto& numbers :
       std::vector<std::vector<std::uint8_t>>{{1, 2, 10, 11},
                                              {11, 20, 2, 2, 1, 21, 10},
                                              {20, 1, 21, 10, 2, 11, 22},
                                              {1, 10, 11, 20, 21, 22, 23, 24, 2},
                                              {2, 20, 21, 22, 23, 24, 11, 10, 1}}) {
    payee after = resumed(numbers);
    CHECK(after.news() == told{"rewind 2", "payment 2 at 3", "payment 3 at 3", "tip 4"});
    CHECK(after.events.back()["watched_from"] == 2);
    CHECK(payee{store, {.watched = owners(numbers), .after = after.last()}}.news() ==
          told{"tip 4"});
  }
  CHECK(resumed({1, 10, 11, 20}).news() == told{"tip 4"});
  CHECK(resumed({11, 10, 1}).news() == told{"tip 4"});

  SUBCASE("no rewind ever voids the payments of one that was taken out") {
    payee fewer = resumed({10, 11});
    CHECK(fewer.news() == told{"tip 4"});
    CHECK(fewer.events.back()["watched_from"] == 5);
    CHECK(payee{store, {.watched = owners({10, 11, 2}), .after = fewer.last()}}.news() ==
          told{"tip 4"});
    CHECK(resumed({10, 11, 2, 3}).news() == told{"tip 4"});
  }
  SUBCASE("a catch-up with until ends with a cursor for both lists") {
    payee added{store, {.watched = owners({2, 3}), .from = 0, .until = before.last()}};
    CHECK(added.news() == told{"payment 9 at 1", "payment 2 at 3", "payment 4 at 4", "tip 4"});
    CHECK(payee{store, {.watched = owners({1, 2, 3, 10, 11}), .after = added.last()}}.news() ==
          told{"tip 4"});
  }
  SUBCASE("the search is cut short, and the chain reorganised") {
    payee cut{store,
              {.watched = owners({1, 10, 11, 3}), .after = before.last(), .follow = true},
              {.limits = {.block_cost = 0}}};
    cut.feed.repeat_tip();
    query::deadline passed;
    passed.time = {};
    while (cut.events.empty()) cut.events = cut.feed.next(store.source, passed).events;
    REQUIRE(cut.events.back()["held_up"] == "it is catching up");
    CHECK(payee{store, {.watched = owners({1, 10, 11, 3}), .after = cut.last()}}.news() ==
          told{"rewind 3", "payment 4 at 4", "tip 4"});
    store.follow(1, store.chain(1)[3]);
    store.mine();
    store.mine({payment_to(3, 4)});
    CHECK(cut.news() == told{"rewind 3", "payment 4 at 5", "tip 5"});
  }
}

TEST_CASE("payments: the search for added addresses waits at a gap") {
  query_fixture leader;
  leader.mine({payment_to(2, 1)});
  leader.mine();
  query_fixture store;
  const int missing = store.make(query_fixture::genesis, {payment_to(2, 1)});
  store.follow(1, missing);
  store.mine();
  payments::request asked{.watched = owners({1, 2}), .after = tip_cursor(leader)};
  CHECK_THROWS_WITH_AS(payee(store, asked).news(), Contains{"block 1 is needed"},
                       payments::unavailable);
  asked.follow = true;
  payee shop{store, asked};
  CHECK(shop.news().empty());
  store.save(missing);
  CHECK(shop.news() == told{"rewind 0", "payment 1 at 1", "tip 2"});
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

TEST_CASE("payments: until and after meet at any output") {
  query_fixture store;
  store.mine({spending({{hash256{{7}}, 0}}, {{1, owner(1)}, {2, owner(1)}}), payment_of(3)});
  store.mine({payment_of(4)});
  payee whole{store, {.from = 0}};
  const told all = whole.news();
  for (std::size_t last = 0; last < 4; ++last) {
    payee first{store, {.from = 0, .until = whole.cursor_of(last), .follow = true}};
    told joined = first.news();
    CHECK(first.last() == whole.cursor_of(last));
    joined.pop_back();
    CHECK(joined.size() == last + 1);
    std::ranges::copy(payee{store, {.after = first.last()}}.news(), std::back_inserter(joined));
    CHECK(joined == all);
  }
  store.follow(1, store.chain(1)[1]);
  CHECK_THROWS_WITH_AS(payee(store, {.from = 0, .until = whole.last()}).news(),
                       Contains{"not on the node's chain"}, payments::unavailable);
}

TEST_CASE("payments: a cursor that is ahead waits, and one from an unseen branch rewinds") {
  query_fixture leader;
  mine_payments(leader, 12);
  const payments::cursor given = tip_cursor(leader);
  query_fixture store;
  mine_payments(store, 7);
  CHECK_THROWS_WITH_AS(payee(store, {.after = given}).news(), Contains{"retry"},
                       payments::unavailable);
  payee shop{store, {.after = given, .follow = true}};
  CHECK(shop.news().empty());
  store.mine({payment_of(99)});
  CHECK(shop.news() == told{"rewind 0", "payment 1 at 1", "payment 2 at 2", "payment 3 at 3",
                            "payment 4 at 4", "payment 5 at 5", "payment 6 at 6", "payment 7 at 7",
                            "payment 99 at 8", "tip 8"});

  query_fixture near;
  mine_payments(near, 10);
  near.mine({payment_of(99)});
  CHECK(payee{near, {.after = given}}.news() == told{"rewind 10", "payment 99 at 11", "tip 11"});
}

TEST_CASE("payments: a cursor below the floor is an error, also when following") {
  query_fixture store{1, {.keep_blocks = 3}};
  const payments::cursor old = tip_cursor(store);
  mine_payments(store, 6);
  while (store.upkeep()) continue;
  for (const auto& scan : {std::optional{config::scan_settings{.keep_blocks = 3}}, {}}) {
    CHECK_THROWS_WITH_AS(payee(store, {.after = old, .follow = true}, {.scan = scan}).news(),
                         Contains{"floor of 4"}, payments::unavailable);
    CHECK(payee(store, {.from = 4}, {.scan = scan}).news().size() == 4);
  }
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

TEST_CASE("payments: a cursor of format 1 resumes and rewinds, and a newer format is refused") {
  // Commit 2534276 wrote it at the tip of the chain that is made here.
  const auto released = payments::cursor::parse(
      "019e47413403000000ffffffffffffffffb71bc7a7a451f6ad0b67ffc957d6f67f40e6"
      "083d9c90690600fef09f1e10621583037a48dc0afb92be4f");
  query_fixture store;
  const int fork = store.mine();
  const transaction first = spending({{hash256{{7}}, 1}}, {{10, owner(1)}});
  store.mine({first});
  store.follow(1, fork);
  const outpoint reward{store.blocks[fork].content.transactions[0].txid(), 0};
  const int second = store.mine({first, spending({reward, {hash256{{7}}, 2}}, {{70, owner(1)}})});
  store.mine();
  store.mine({payment_of(4)});
  payee shop{store, {.after = released}};
  CHECK(shop.news() == told{"payment 4 at 4", "tip 4"});
  CHECK(shop.events.back()["watched_from"] == 4);
  store.follow(1, second);
  CHECK(payee{store, {.after = released}}.news() == told{"rewind 2", "tip 2"});
  CHECK(released.ancestors == std::vector{payments::shorten(store.blocks[second].hash)});

  bytes newer{3};
  storage::seal(newer, 0);
  CHECK_THROWS_WITH(payments::cursor::parse(to_hex(newer)), Contains{"newer Dovetail"});
  // The digest of a list is a part of the format, and the longest cursor has 250 digits.
  CHECK(payments::coverage::of(std::array{owner(2), owner(1)}, 0).sums ==
        std::array{4267326402U, 3150367562U, 1012478669U, 567230513U});
  CHECK(payments::cursor{.ancestors = std::vector<payments::short_hash>(12)}.text().size() == 250);
}

TEST_CASE("payments: a cursor that is cut, changed or made up is refused") {
  query_fixture store;
  mine_payments(store, 5);
  const std::string text = tip_cursor(store).text();
  CHECK(payments::cursor::parse(" " + text + "\n").text() == text);
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::string changed = text;
    changed[at] = changed[at] == '0' ? '1' : '0';
    CHECK_THROWS_AS(payments::cursor::parse(changed), query::bad_question);
    CHECK_THROWS_AS(payments::cursor::parse(text.substr(0, at)), query::bad_question);
  }
  CHECK_THROWS_AS(payments::cursor::parse(payments::cursor{.at = {-2}}.text()),
                  query::bad_question);
  CHECK(payments::ancestor_heights(900'001) ==
        std::vector<block_height>{900'000, 899'998, 899'996, 899'992, 899'984, 899'968, 899'904,
                                  899'840, 899'072, 897'024, 884'736, 851'968});
}

TEST_CASE("payments: address files keep their line numbers through marks, endings and comments") {
  const auto read = [](std::string_view text) {
    told found;
    for (const auto& each : payments::parse_address_file(text)) {
      found.push_back(fmt::format("{} {}", each.number, each.text));
    }
    return found;
  };
  CHECK(read("\xef\xbb\xbfx\r\n\r\n# note\n  y # z\rw") == told{"1 x", "4 y", "5 w"});
  CHECK(read({"\xff\xfex\0\r\0\n\0y\0", 10}) == told{"1 x", "2 y"});
  std::string many;
  for (std::size_t i = 0; i < payments::watched_max; ++i) many += "x\n";
  CHECK(payments::parse_address_file(many).size() == payments::watched_max);
  CHECK_THROWS_WITH(payments::parse_address_file(many + "x"), Contains{"at most 100000"});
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
      {R"({"addresses": [[[]]]})", "lists of strings"}};
  for (const auto& each : cases) {
    CHECK_THROWS_WITH_AS(payments::parse_body(each.first), Contains{each.second},
                         query::bad_question);
  }
}

}  // namespace dovetail::test

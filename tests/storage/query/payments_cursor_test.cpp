#include "storage/core/checksum.hpp"
#include "tests/storage/query/payments_payee.hpp"

namespace dovetail::test::paying {

using doctest::Contains;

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

}  // namespace dovetail::test::paying

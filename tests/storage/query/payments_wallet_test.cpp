// Wallets, spends and replacements in the stream, and what a webhook stores of it.

#include "messages/chain/address.hpp"
#include "messages/wallet/wallet.hpp"
#include "storage/payments/webhook_reader.hpp"
#include "tests/storage/query/payments_payee.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/simnode/build.hpp"

namespace dovetail::test::paying {
namespace {

/// The master key of BIP32's first test vector, with the prefix of test networks.
const std::string till_key =
    "tpubD6NzVbkrYhZ4XgiXtGrdW5XDAPFCL9h7we1vwNCpn8tGbBcgfVYjXyhWo4E1xkh56hjod1RhGjxbaTLV3X4FyWuej"
    "ifB9jusQ46QzG87VKp";
const std::string till_wallet = "pkh(" + till_key + "/<0;1>/*)";

/// Its value is 100 more than its index, or 200 more for change.
transaction to_index(std::uint32_t index, std::uint32_t chain = 0) {
  const auto chains = wallet::read_wallet(till_wallet, simnode::network_named("bch-regtest"));
  const std::uint32_t value = 100 * (chain + 1) + index;
  return spending({{hash256{{7}}, value}}, {{value, chains.at(chain).script_at(index)}});
}

payments::request for_wallet(payments::request asked) {
  asked.wallet = till_wallet;
  asked.gap = asked.gap.value_or(3);
  return asked;
}

}  // namespace

TEST_CASE("payments: a wallet's payment has its path, and a mined one its block's time") {
  query_fixture store;
  const int block = store.mine({to_index(2), payment_of(5)});
  store.add_to_mempool(to_index(1, 1));
  payee shop{store, for_wallet({.watched = owners({1}), .from = 0})};
  REQUIRE(shop.news() ==
          told{"payment 102 at 1", "payment 5 at 1", "payment 201 at null", "tip 1"});
  CHECK(shop.events[0].at("path") == "0/2");
  CHECK(shop.events[0].at("is_change") == false);
  CHECK(shop.events[0].at("timestamp") == store.blocks[block].content.header.timestamp);
  CHECK_FALSE(shop.events[1].contains("path"));
  CHECK(shop.events[2].at("path") == "1/1");
  CHECK(shop.events[2].at("is_change") == true);
  CHECK(shop.events[2].at("timestamp").is_null());
}

TEST_CASE("payments: a block that makes the window grow is matched again, with no rewind") {
  query_fixture store;
  payee shop{store, for_wallet({.from = 0, .follow = true})};
  shop.news();
  store.mine({to_index(8), to_index(12), to_index(5), to_index(2)});
  CHECK(shop.news() == told{"payment 108 at 1", "payment 105 at 1", "payment 102 at 1", "tip 1"});
}

TEST_CASE("payments: a mempool that makes the window grow is matched again, and nothing repeats") {
  query_fixture store;
  payee shop{store, for_wallet({.from = 0, .follow = true})};
  store.add_to_mempool(to_index(8));
  CHECK(shop.news() == told{"tip 0"});
  transaction both = to_index(5);
  both.outputs.push_back(to_index(2).outputs[0]);
  store.add_to_mempool(both);
  told news = shop.news();
  std::ranges::sort(news);
  CHECK(news == told{"payment 102 at null", "payment 105 at null", "payment 108 at null"});
}

TEST_CASE("payments: a script that joins the window and was paid earlier rewinds the stream") {
  query_fixture store;
  store.mine({to_index(0)});
  store.mine({to_index(5)});
  store.mine();
  payee shop{store, for_wallet({.from = 0, .follow = true})};
  REQUIRE(shop.news() == told{"payment 100 at 1", "tip 3"});
  const payments::cursor before = shop.last();
  store.mine({to_index(3)});
  const told expected{"rewind 1", "payment 105 at 2", "payment 103 at 4", "tip 4"};
  CHECK(shop.news() == expected);
  CHECK(payee{store, for_wallet({.after = before})}.news() == expected);
  CHECK(payee{store, for_wallet({.after = shop.last()})}.news() == told{"tip 4"});
}

TEST_CASE("payments: a larger gap, `through` and an added wallet are looked up under the cursor") {
  query_fixture store;
  store.mine({to_index(9)});
  payee shop{store, for_wallet({.from = 0})};
  REQUIRE(shop.news() == told{"tip 1"});
  const told expected{"rewind 0", "payment 109 at 1", "tip 1"};
  CHECK(payee{store, for_wallet({.after = shop.last(), .gap = 10})}.news() == expected);
  CHECK(payee{store, for_wallet({.after = shop.last(), .through = 9})}.news() == expected);
  const payments::request added{.watched = owners({1}), .after = tip_cursor(store), .gap = 10};
  CHECK(payee{store, for_wallet(added)}.news() == expected);
}

TEST_CASE("payments: uses from before the start place the window, even if they are saved late") {
  query_fixture store;
  const int early = store.make(query_fixture::genesis, {to_index(2), to_index(5)});
  const int next = store.make(early, {to_index(8)});
  store.follow(1, next);
  store.save(next);
  payee shop{store, for_wallet({.from = 2, .follow = true})};
  CHECK(shop.news() == told{"tip 2"});
  store.save(early);
  CHECK(shop.news() == told{"rewind 1", "payment 108 at 2", "tip 2"});
  CHECK(payee{store, for_wallet({.from = 2})}.news() == told{"payment 108 at 2", "tip 2"});
}

TEST_CASE("payments: a body may hold a wallet's export as JSON") {
  query_fixture store;
  store.mine({to_index(0)});
  const json listed{{"desc", "pkh(" + till_key + "/0/*)"}, {"active", true}};
  const json body{{"wallet", {{"descriptors", json::array({listed})}}}, {"from", 0}, {"gap", 3}};
  CHECK(payee{store, payments::parse_body(body.dump())}.news() ==
        told{"payment 100 at 1", "tip 1"});
}

TEST_CASE("payments: no refusal quotes a key") {
  query_fixture store;
  const auto refusal = [&](const std::function<void()>& ask) -> std::string {
    try {
      ask();
    } catch (const query::bad_question& problem) {
      return problem.what();
    }
    return till_key;
  };
  const auto ask = [&](const payments::request& asked) { payee{store, asked}.news(); };
  for (const std::string& text :
       {refusal([&] { ask({.watched = {{till_key}}, .from = 0}); }),
        refusal([&] { ask({.from = 0, .wallet = till_wallet + "#aaaaaaaa"}); }),
        refusal([&] { payments::parse_body(R"({"wallet": ")" + till_key + '\n'); })}) {
    CHECK(text.find(till_key.substr(10, 12)) == text.npos);
  }
}

TEST_CASE("payments: spends are found alike by the index and in blocks, of any earlier payment") {
  for (const std::int64_t block_cost : {0, 100'000}) {
    query_fixture store;
    const transaction first = payment_of(1);
    const transaction second = payment_of(2);
    const transaction spender = spending({{hash256{{8}}, 0}, {first.txid(), 0}}, {{3, owner(1)}});
    store.mine({first, second});
    store.mine({spender, spending({{spender.txid(), 0}}, {{4, owner(2)}})});
    store.add_to_mempool(spending({{second.txid(), 0}}, {{5, owner(2)}}));
    const payments::feed_setting setting{
        .limits = {.events_per_step = 1, .block_cost = block_cost}};
    payee shop{store, {.from = 2, .follow = true, .spends = true}, setting};
    REQUIRE(shop.news() == told{"payment 3 at 2", "spend 2", "spend 2", "spend null", "tip 2"});
    CHECK(shop.events[1].at("transaction_hash") == first.txid().hex());
    CHECK(shop.events[1].at("value_satoshis") == 1);
    CHECK(shop.events[1].at("spent_by") == spender.txid().hex());
    CHECK(shop.events[1].at("input_index") == 1);
    CHECK(payee{store, {.after = shop.cursor_of(1), .spends = true}, setting}.news() ==
          told{"spend 2", "spend null", "tip 2"});
    store.mine({spending({{second.txid(), 0}}, {{6, owner(2)}})});
    CHECK(shop.news() == told{"dropped replaced", "spend 3", "tip 3"});
  }
}

TEST_CASE("payments: spends wait for the history that holds what they spend") {
  query_fixture store;
  const int early = store.make(query_fixture::genesis, {payment_of(1)});
  const int next = store.make(early, {spending({{payment_of(1).txid(), 0}}, {{1, owner(2)}})});
  store.follow(1, next);
  store.save(next);
  payee shop{store, {.from = 2, .follow = true, .spends = true}};
  CHECK(shop.news().empty());
  CHECK(shop.feed.hindrance() == "spends need blocks 1, which are not stored");
  store.save(early);
  CHECK(shop.news() == told{"spend 2", "tip 2"});
}

TEST_CASE("payments: a replacement has `still_paid` only if each script gets all that it did") {
  const auto with_tokens = [](std::int64_t value, std::int64_t amount) {
    return transaction_output{value, encode_token_output({hash256{{9}}, amount}, owner(2))};
  };
  const std::vector<std::pair<std::vector<transaction_output>, bool>> replacements{
      {{{4, owner(1)}, with_tokens(10, 5), {6, owner(1)}}, true},
      {{{11, owner(1)}, with_tokens(10, 6)}, true},
      {{{9, owner(1)}, with_tokens(99, 5)}, false},
      {{{10, owner(1)}, with_tokens(10, 4)}, false},
      {{{10, owner(1)}, {10, owner(2)}}, false},
      {{{99, owner(3)}}, false}};
  const outpoint coin{hash256{{7}}, 0};
  for (const auto& [outputs, is_paid] : replacements) {
    query_fixture store;
    store.add_to_mempool(spending({coin}, {{10, owner(1)}, with_tokens(10, 5)}));
    payee shop{store, {.watched = owners({1, 2}), .from = 0, .follow = true}};
    shop.news();
    store.add_to_mempool(spending({coin}, outputs));
    REQUIRE(shop.news().at(0) == "dropped replaced");
    CHECK(shop.events.at(3).at("still_paid") == is_paid);
  }
}

TEST_CASE("payments: a webhook whose rows are damaged is mended, and rewinds to its start") {
  const scratch_directory folder;
  const config::webhook_settings hook{
      .name = "shop",
      .wallet_file = folder.write("wallet", till_wallet),
      .address_file = folder.write(
          "addresses", script_to_address(owner(1), simnode::network_named("bch-regtest")).value()),
      .from = 1,
      .gap = 3};
  for (const char* damage :
       {"UPDATE webhook SET queued = 1", "DELETE FROM webhook", "DELETE FROM webhook_unconfirmed",
        "DELETE FROM webhook_script", "UPDATE webhook_script SET script = x'51'",
        "UPDATE webhook_event SET body = '{}' WHERE sequence = 1"}) {
    CAPTURE(std::string{damage});
    query_fixture store;
    storage::database& file = store.writer.connection();
    const auto read_all = [&] {
      payments::webhook_reader reader{hook, {}, storage::read_webhook(file, "shop")};
      std::vector<storage::webhook_event> events;
      for (bool has_more = true; has_more;) {
        const auto news = reader.next(store.source, {}, {}, {});
        store.writer.commit_webhook(
            {"shop", {}, news.read, news.events, news.unconfirmed, news.scripts});
        events.insert(events.end(), news.events.begin(), news.events.end());
        has_more = news.has_more;
      }
      return events;
    };
    store.mine({to_index(0)});
    store.add_to_mempool(to_index(1));
    const auto before = read_all();
    REQUIRE(before.size() == 2);
    CHECK(read_all().empty());
    CHECK(storage::damaged_webhooks(file).empty());

    file.execute(damage);
    CHECK(storage::damaged_webhooks(file) == told{"shop"});
    CHECK_THROWS_AS(storage::read_webhook(file, "shop"), storage::error);
    storage::mend_webhooks(file);
    const auto after = read_all();
    REQUIRE(after.size() >= 2);
    CHECK(json::parse(after[0].body).at("type") == "rewind");
    CHECK(json::parse(after[0].body).at("data").at("height") == 0);
    CHECK(json::parse(after[1].body).at("data").at("value_satoshis") == 100);
    CHECK(after[1].id != before[0].id);
    CHECK((storage::read_webhook(file, "shop").value().scripts == std::vector<bytes>{owner(1)}));
  }
}

}  // namespace dovetail::test::paying

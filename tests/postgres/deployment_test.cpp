// PostgreSQL as people run it: behind a pool, replicated, extended, read all day, and upgraded.

#include <future>

#include "messages/chain/script.hpp"
#include "tests/postgres/fed_database.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

TEST_SUITE_BEGIN("the feed among other users of its server");

transaction paying_from(std::uint32_t coin, std::uint8_t to = 1, std::size_t witness_bytes = 0) {
  transaction made = spending({{hash256{{7}}, coin}}, {{10, owner(to)}});
  if (witness_bytes > 0) made.inputs[0].witness = {bytes(witness_bytes, 1)};
  return made;
}

std::int64_t plain_weight(const transaction& made) {
  return 3 * std::ssize(made.serialize_stripped()) + std::ssize(made.serialize());
}

/// Returns the last of the new blocks, the first of which has `transactions`.
int switch_to(query_fixture& store, int fork, const std::vector<transaction>& transactions,
              int length = 2) {
  int tip = store.make(fork, transactions);
  for (; length > 1; --length) tip = store.make(tip);
  store.follow(1, tip);
  for (const int index : store.branch(tip)) store.save(index);
  return tip;
}

/// Makes the feed run every statement that it has for following, with a new session in between.
void exercise(query_fixture& store, stepped_feed& feeder) {
  const int fork = store.mine({paying_from(100)});
  store.commit({.greetings = {{1, "/node/", 70016}}});
  for (const std::uint32_t coin : {101, 102, 103}) store.add_to_mempool(paying_from(coin));
  feeder.settle();
  store.add_to_mempool(paying_from(101, 2));
  store.mine({paying_from(102, 1, 5)});
  feeder.restart();
  feeder.settle();
  switch_to(store, fork, {paying_from(102, 1, 9)});
  feeder.settle();
  CHECK(store.sql("SELECT count(*) FROM node_block_history") != lines{"0"});
}

std::string on_transaction(const transaction& which, const std::string& columns) {
  return fmt::format("SELECT {} FROM transaction t WHERE t.hash = '\\x{}'", columns,
                     which.txid().hex());
}

lines keys_in(fed_database& database) {
  return database.rows(
      "SELECT conname FROM pg_constraint WHERE contype = 'p' AND conrelid = ANY ("
      "'{transaction, block_transaction, input, output}'::regclass[]) ORDER BY 1");
}

/// Gives every table a column of each name that any table, or any statement of the feed, uses.
void add_own_columns(fed_database& database) {
  database.execute(R"sql(DO $$
    DECLARE target regclass; word text;
    BEGIN
      FOR target IN SELECT oid FROM pg_class WHERE relkind = 'r' AND relname !~ '^dovetail'
                    AND relnamespace = quote_ident(current_schema)::regnamespace LOOP
        FOR word IN SELECT column_name FROM information_schema.columns
                    WHERE table_schema = current_schema
                    UNION SELECT unnest('{first, last, size, id, total, place, nth, t, i, o, b, new,
                      old, input, output, block, node, transaction_row, block_row,
                      weight, parts, plain, spends, pays, is_pegin, a}'::text[]) LOOP
          EXECUTE format('ALTER TABLE %s ADD IF NOT EXISTS %I text', target, word);
        END LOOP;
      END LOOP;
    END $$)sql");
}

/// What the feed has made of a database that is exercised, in terms that no added column disturbs.
void check_exercised(fed_database& database, const query_fixture& store) {
  CHECK(database.integer("SELECT count(*) FROM node_block") == std::ssize(store.chain(1)));
  CHECK(database.integer("SELECT count(*) FROM node_transaction") == 2);
  CHECK(database.integer(on_transaction(paying_from(102), "t.size_bytes")) ==
        std::ssize(paying_from(102, 1, 9).serialize()));
  CHECK(database.rows(on_transaction(paying_from(101), "transaction_replaced_by(t.*, 'a')")) ==
        lines{paying_from(101, 2).txid().hex()});
  CHECK(database.integer("SELECT count(*) FROM search_unspent_output('\\x" + to_hex(owner(2)) +
                         "')") == 1);
  CHECK(keys_in(database).size() == 4);
}

/// The chain that the released commit fed into `schema1.sql`. Block 2 spends a coinbase and a coin
/// of which nothing is known, and took the place of one with another witness.
void make_released_history(query_fixture& store) {
  const int fork = store.mine();
  store.mine({paying_from(1, 1, 5)});
  const outpoint reward{store.blocks[fork].content.transactions[0].txid(), 0};
  switch_to(store, fork,
            {paying_from(1, 1, 50), spending({reward, {hash256{{7}}, 2}}, {{70, owner(1)}})});
}

TEST_CASE("through PgBouncer in session mode, a slow index is waited for") {
  if (!have_postgres() || !available(rig::connection_pool::is_installed(), "PgBouncer")) return;
  const rig::connection_pool pool{shared_cluster(), "session"};
  fed_database database;
  query_fixture store;
  stepped_feed feeder{store, {pool.url(), database.settings.schema}, {.silence = 400ms}};
  feeder.step();
  feeder.step();
  // The index waits for this lock for four times the feed's patience.
  database.execute("BEGIN; LOCK output IN ROW EXCLUSIVE MODE");
  auto indexing = std::async([&] { return feeder.run().state; });
  REQUIRE(rig::wait_until(
      [&] { return database.integer("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; }));
  database.execute("SELECT pg_sleep(1.6); COMMIT");
  CHECK(indexing.get() == feed_state::following);
  exercise(store, feeder);
  CHECK(database.difference_from(store.writer.connection()) == "");
}

TEST_CASE("a pool that does not keep sessions is named") {
  if (!have_postgres() || !available(rig::connection_pool::is_installed(), "PgBouncer")) return;
  const rig::connection_pool pool{shared_cluster(), "transaction"};
  postgres::latch never;
  postgres::connection other{pool.url(), never};
  other.execute("BEGIN");
  postgres::connection own{pool.url(), never};
  other.execute("COMMIT");
  CHECK_THROWS_WITH((own.check_session(), own.check_session()), doctest::Contains{"pool_mode"});
}

TEST_CASE("a publication of all tables, and columns of any name, do not stop the feed") {
  if (!have_postgres()) return;
  static int databases = 0;
  const std::string name = fmt::format("published{}", ++databases);
  fed_database{}.execute("CREATE DATABASE " + name);
  fed_database database{config::postgres_settings{shared_cluster().url(name)}};
  query_fixture store{2};
  stepped_feed feeder{store, database.settings, {.batch_bytes = 1}};
  const char* publish = "CREATE PUBLICATION everything FOR ALL TABLES";
  // One txid on two networks has the load update and delete rows before there are keys.
  const int other_tip = store.make(store.make(-1), {paying_from(1)});
  store.follow(2, other_tip);
  for (const int index : store.branch(other_tip)) store.save(index);
  store.mine({paying_from(1)});
  SUBCASE("before the load") {
    database.execute(publish);
    feeder.step();
    add_own_columns(database);
    feeder.settle();
  }
  SUBCASE("after it") {
    feeder.settle();
    database.execute(publish);
    add_own_columns(database);
  }
  CHECK(database.integer(on_transaction(paying_from(1), "count(*)")) == 1);
  database.execute("DELETE FROM node_block WHERE node_internal_id = 2");
  exercise(store, feeder);
  check_exercised(database, store);
  CHECK(database.rows("SELECT relname FROM pg_class WHERE relreplident = 'f'") ==
        lines{"dovetail_feed"});
}

TEST_CASE("a reader's open transaction makes neither the feed nor other readers wait") {
  if (!have_postgres()) return;
  fed_database database;
  fed_database idle{database.settings};
  query_fixture store;
  stepped_feed feeder{store, database.settings};
  feeder.step();
  idle.execute("BEGIN; SELECT FROM output, transaction");
  // Had the feed queued for a lock, it would have failed here after its lock_timeout.
  exercise(store, feeder);
  CHECK(database.difference_from(store.writer.connection()) == "");
  CHECK(keys_in(database) == lines{"block_transaction_pkey", "input_pkey"});
  idle.execute("COMMIT");
  feeder.restart();
  feeder.settle();
  check_exercised(database, store);
}

TEST_CASE("M5: what a missing block may have spent is not unspent, nor a part of a sum a fee") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings};
  const transaction first = paying_from(1);
  const transaction hidden = spending({{first.txid(), 0}}, {{9, owner(1)}});
  const transaction side = paying_from(2, 2);
  const transaction last = spending({{hidden.txid(), 0}, {side.txid(), 0}}, {{15, owner(1)}});
  const int low = store.make(query_fixture::genesis, {first, side});
  const int missing = store.make(low, {hidden});
  const int top = store.make(missing, {last});
  store.follow(1, top);
  store.save(low);
  const auto unspent = [&] {
    feeder.settle();
    return database.rows("SELECT value_satoshis FROM search_unspent_output('\\x" +
                         to_hex(owner(1)) + "')");
  };
  const auto sums = [&] {
    return database.rows(
        on_transaction(last,
                       "transaction_input_value_satoshis(t), transaction_fee_satoshis(t), "
                       "(SELECT concat(block_input_value_satoshis(b), '/', block_fee_satoshis(b), "
                       "'/', block_generated_value_satoshis(b)) FROM block b WHERE height = 3)"));
  };
  CHECK(unspent() == lines{});
  store.save(top);
  CHECK(unspent() == lines{"15"});
  CHECK(sums() == lines{"NULL|NULL|//"});
  store.save(missing);
  CHECK(unspent() == lines{"15"});
  CHECK(sums() == lines{"19|4|19/4/46"});
  // A block that is merely on its way hides nothing.
  store.follow(1, store.make(top));
  CHECK(unspent() == lines{"15"});

  bytes pegin_script(34, 0x20);
  pegin_script[0] = 0x59;
  const transaction pegin = spending({{last.txid(), 0}}, {{12, pegin_script}});
  store.follow(1, top);
  store.mine({pegin});
  feeder.settle();
  CHECK(database.rows(on_transaction(pegin, "transaction_fee_satoshis(t)")) == lines{"NULL"});
  CHECK(database.integer("SELECT block_fee_satoshis(b) FROM block b WHERE height = 4") == 3);
}

TEST_CASE("M6: a txid's size and its rival follow the chain, there and back") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings};
  const transaction loser = paying_from(2);
  const transaction child = spending({{loser.txid(), 0}}, {{9, owner(1)}});
  const transaction rival = paying_from(2, 2);
  const auto check_witness = [&](std::size_t witness_bytes) {
    feeder.settle();
    CHECK(database.integer(on_transaction(paying_from(1), "size_bytes")) ==
          std::ssize(paying_from(1, 1, witness_bytes).serialize()));
    CHECK(database.integer(on_transaction(paying_from(1), "transaction_weight(t)")) ==
          plain_weight(paying_from(1, 1, witness_bytes)));
  };
  const auto replaced_by = [&](const transaction& which) {
    return database.rows(on_transaction(which, "transaction_replaced_by(t, 'a')")).at(0);
  };
  store.add_to_mempool(paying_from(1, 1, 3));
  check_witness(3);
  const int first_tip = store.mine({paying_from(1, 1, 5), loser, child});
  check_witness(5);
  CHECK(replaced_by(loser) == "NULL");

  switch_to(store, query_fixture::genesis, {paying_from(1, 1, 40), rival});
  check_witness(40);
  CHECK(replaced_by(loser) == rival.txid().hex());
  CHECK(replaced_by(child) == rival.txid().hex());
  CHECK(replaced_by(store.blocks[first_tip].content.transactions[0]) == "NULL");

  switch_to(store, first_tip, {});
  check_witness(5);
  CHECK(replaced_by(child) == "NULL");
  CHECK(replaced_by(rival) == loser.txid().hex());
}

TEST_CASE("MWEB's data weighs nothing") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings};
  const auto weight = [&](const transaction& which) {
    feeder.settle();
    return database.rows(on_transaction(which, "transaction_weight(t)")).at(0);
  };
  transaction pegin = paying_from(1, 1, 30);
  pegin.outputs[0].script = witness_script(9, bytes(32, 1));
  bytes with_body = pegin.serialize();
  with_body[5] |= 0x08;
  with_body.insert(with_body.end() - 4, 200, 1);
  store.commit({.mempools = {{1, {{pegin.txid(), std::make_shared<const bytes>(with_body)}}, {}}}});
  CHECK(weight(pegin) == "NULL");

  transaction hogex = spending({{pegin.txid(), 0}}, {{9, witness_script(8, bytes(32, 1))}});
  hogex.is_hogex = true;
  store.mine({pegin, hogex});
  CHECK(weight(pegin) == std::to_string(plain_weight(pegin)));
  CHECK(weight(hogex) == std::to_string(4 * hogex.serialize_stripped().size()));
}

TEST_CASE("a database of the released schema 1 is upgraded with all its rows, and fed on") {
  if (!have_postgres()) return;
  const config::postgres_settings settings{shared_cluster().url(), "released"};
  fed_database{settings}.execute(std::string{as_text(read_file("tests/postgres/schema1.sql"))});
  fed_database database{settings};
  query_fixture store;
  make_released_history(store);
  const auto contents = [&] {
    return database.rows(
        "SELECT block_encoded_hex(b.*), b.internal_id, (SELECT count(*) FROM unspent_output)"
        " FROM block b ORDER BY 2");
  };
  const auto fee = [&] {
    return database.rows(
        on_transaction(store.blocks[3].content.transactions[2], "transaction_fee_satoshis(t.*)"));
  };
  const auto size = [&] {
    return database.integer(on_transaction(paying_from(1), "t.size_bytes"));
  };
  const lines before = contents();
  REQUIRE(before.size() == 5);
  REQUIRE(fee() == lines{"-20"});
  REQUIRE(size() == std::ssize(paying_from(1, 1, 5).serialize()));
  // Version 1 also kept the size of a copy that a mempool had, when another was mined.
  database.execute(
      fmt::format("UPDATE transaction SET size_bytes = size_bytes + 9 WHERE hash = '\\x{0}';"
                  " INSERT INTO node_transaction_history(node_internal_id, transaction_hash, "
                  "removed_at, reason)"
                  " VALUES (1, '\\x{0}', '2020-01-31', 'mined')",
                  store.blocks[3].content.transactions[2].txid().hex()));
  database.execute("CREATE VIEW own_view AS SELECT sum(value_satoshis) FROM unspent_output");
  add_own_columns(database);

  stepped_feed feeder{store, settings};
  database.execute("BEGIN; SELECT FROM own_view");
  CHECK(feeder.failure().starts_with("another session keeps a table locked"));
  CHECK(database.integer("SELECT schema_version FROM dovetail_feed") == 1);
  database.execute("COMMIT");
  feeder.settle();
  CHECK(database.integer("SELECT schema_version FROM dovetail_feed") == 2);
  CHECK(contents() == before);
  CHECK(fee() == lines{"NULL"});
  CHECK(size() == std::ssize(paying_from(1, 1, 50).serialize()));
  for (const int index : store.chain(1)) {
    for (const transaction& each : store.blocks[index].content.transactions) {
      CHECK(database.integer(on_transaction(each, "transaction_weight(t.*)")) ==
            plain_weight(each));
    }
  }
  exercise(store, feeder);
  check_exercised(database, store);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

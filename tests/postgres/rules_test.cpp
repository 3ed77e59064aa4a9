// The planner's rules, one at a time.

#include "messages/chain/script.hpp"
#include "tests/postgres/fed_database.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

TEST_SUITE_BEGIN("the feed's rules");

lines chain_in(fed_database& database, node_id node = 1) {
  return database.rows(
      fmt::format("SELECT hash FROM block JOIN node_block ON block_internal_id = internal_id"
                  " WHERE node_internal_id = {} ORDER BY height",
                  node));
}

lines chain_to(const query_fixture& store, int tip) {
  lines hashes;
  for (const int index : store.branch(tip)) hashes.push_back(store.blocks[index].hash.hex());
  return hashes;
}

/// The same calls give the same blocks in every store. Returns the last.
int make_branch(query_fixture& store, int parent, int count) {
  for (; count > 0; --count) parent = store.make(parent);
  return parent;
}

void take_branch(query_fixture& store, int tip, node_id node = 1) {
  store.follow(node, tip);
  for (const int index : store.branch(tip)) store.save(index);
}

transaction made_up_payment(std::uint8_t number) {
  return spending({{sha256(bytes{number}), 0}}, {{10, owner(number)}});
}

TEST_CASE("a switch waits for its new branch, and then comes whole") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings, {.step_bytes = 1, .step_rows = 1}};
  const int fork = make_branch(store, query_fixture::genesis, 2);
  const transaction moved = made_up_payment(1);
  const int old_tip = make_branch(store, store.make(fork, {moved}), 1);
  take_branch(store, old_tip);
  feeder.settle();

  const int first = store.make(fork);
  const int new_tip = make_branch(store, store.make(first, {moved}), 1);
  store.follow(1, new_tip);
  store.save(first);
  store.add_to_mempool(moved);
  CHECK_FALSE(feeder.run().is_level);
  CHECK(chain_in(database) == chain_to(store, old_tip));
  CHECK(database.integer("SELECT count(*) FROM node_block_history") == 0);
  CHECK(database.integer("SELECT count(*) FROM node_transaction") == 0);

  SUBCASE("its blocks come") {
    take_branch(store, new_tip);
    feeder.step();
    CHECK(chain_in(database) == chain_to(store, new_tip));
    CHECK(database.rows("SELECT count(DISTINCT internal_id) AS rows, count(*) FROM transaction JOIN"
                        " block_transaction ON transaction_internal_id = internal_id"
                        " WHERE NOT is_coinbase") == lines{"1|2"});
  }
  SUBCASE("they never do") {
    feeder.request.now += 1min;
    feeder.step();
    CHECK(chain_in(database) == chain_to(store, first));
  }
  CHECK(database.integer("SELECT count(*) FROM node_block_history") == 2);
}

TEST_CASE("a tip goes ahead of missing history, and takes its transactions from the mempool") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings, {.step_bytes = 1}};
  const int top = make_branch(store, query_fixture::genesis, 9);
  store.follow(1, top);
  store.save(top);
  store.add_to_mempool(made_up_payment(1));
  feeder.settle();
  CHECK(database.integer("SELECT count(*) FROM node_transaction") == 1);

  take_branch(store, store.make(top, {made_up_payment(1)}));
  feeder.step();
  CHECK(database.rows("SELECT * FROM node_height_range ORDER BY 2") == lines{"1|0|0", "1|9|10"});
  CHECK(database.integer("SELECT count(*) FROM node_transaction") == 0);
  feeder.settle();
  CHECK(database.difference_from(store.writer.connection()) == "");
}

TEST_CASE("another Dovetail's file carries on, whatever its ids and its branch") {
  if (!have_postgres()) return;
  query_fixture first{2};
  query_fixture second;
  fed_database database;
  int fork = 0, stale = 0, winner = 0;
  for (query_fixture* store : {&first, &second}) {
    fork = make_branch(*store, query_fixture::genesis, 4);
    stale = make_branch(*store, store->make(fork, {made_up_payment(1)}), 2);
    winner = make_branch(*store, store->make(store->make(fork), {made_up_payment(1)}), 2);
  }
  take_branch(first, stale);
  take_branch(first, stale, 2);
  for (const node_id node : {1, 2}) first.add_to_mempool(made_up_payment(2), node);
  first.add_to_mempool(made_up_payment(3));
  stepped_feed{first, database.settings}.settle();

  stepped_feed feeder{second, database.settings};
  take_branch(second, fork);
  feeder.settle();
  CHECK(chain_in(database) == chain_to(first, stale));
  CHECK(database.integer("SELECT count(*) FROM node_transaction WHERE node_internal_id = 1") == 2);

  for (const int index : second.branch(winner) | std::views::reverse) second.save(index);
  second.follow(1, winner);
  second.add_to_mempool(made_up_payment(3));
  feeder.settle();
  CHECK(chain_in(database) == chain_to(second, winner));
  CHECK(database.integer("SELECT count(*) FROM node_block_history") == 3);
  CHECK(database.rows("SELECT node_internal_id, hash FROM node_transaction"
                      " JOIN transaction ON internal_id = transaction_internal_id") ==
        lines{"1|" + made_up_payment(3).txid().hex()});
  // The node that only the first file has.
  CHECK(chain_in(database, 2) == chain_to(first, stale));
  CHECK(database.rows("SELECT followed FROM dovetail_node ORDER BY node_internal_id") ==
        lines{"1", "0"});
  CHECK(database.broken_promises() == lines{});
}

TEST_CASE("history that two files both saw is there once") {
  if (!have_postgres()) return;
  std::array<query_fixture, 2> stores;
  fed_database database;
  // This one's clock is a second ahead.
  stores[1].upkeep();
  for (query_fixture& store : stores) {
    store.add_to_mempool(made_up_payment(1));
    store.commit({});
    store.mine({made_up_payment(1)});
    store.commit({});
    take_branch(store, make_branch(store, query_fixture::genesis, 2));
    stepped_feed{store, database.settings}.settle();
    CHECK(database.integer("SELECT count(*) FROM node_block_history") == 1);
    CHECK(database.integer("SELECT count(*) FROM node_transaction_history") == 1);
  }
}

TEST_CASE("a mempool is followed through a change of the clock, and emptied with its node") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings};
  store.add_to_mempool(made_up_payment(1));
  feeder.settle();
  const transaction early = made_up_payment(2);
  store.writer.commit(
      {.mempools = {{1, {{early.txid(), std::make_shared<const bytes>(early.serialize())}}}}},
      wall_time{24h});
  feeder.step();
  CHECK(database.difference_from(store.writer.connection()) == "");
  store.commit({.followed = std::set<node_id>{}});
  feeder.step();
  CHECK(database.integer("SELECT count(*) FROM node_transaction") == 0);
  CHECK(database.integer("SELECT count(*) FROM node_transaction_history") == 0);
}

TEST_CASE("indexes wait for the end of the sync, and one txid on two networks ends as one row") {
  if (!have_postgres()) return;
  query_fixture store{2};
  const int other_genesis = store.make(-1);
  fed_database database;
  stepped_feed feeder{store, database.settings, {.batch_bytes = 1}};
  feeder.request.sync_is_over = false;
  take_branch(store,
              make_branch(store, store.make(query_fixture::genesis, {made_up_payment(1)}), 14));
  take_branch(store, make_branch(store, store.make(other_genesis, {made_up_payment(1)}), 11), 2);
  CHECK(feeder.run().state == feed_state::loading);
  CHECK(database.rows("SELECT * FROM node_height_range ORDER BY 1") == lines{"1|0|5", "2|0|2"});

  feeder.request.sync_is_over = true;
  feeder.settle();
  CHECK(database.broken_promises() == lines{});
  CHECK(database.difference_from(store.writer.connection()) == "");
  CHECK(database.rows(
            "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema AND tablename"
            " IN ('block', 'transaction', 'block_transaction', 'input', 'output') ORDER BY 1") ==
        lines{"block_hash_key", "block_height_index", "block_inclusions_index", "block_pkey",
              "block_transaction_pkey", "input_pkey", "output_pkey", "output_search_index",
              "spent_by_index", "transaction_hash_key", "transaction_pkey"});
  CHECK(database.rows("SELECT relname FROM pg_class WHERE reloptions IS NOT NULL"
                      " AND relnamespace = quote_ident(current_schema)::regnamespace") == lines{});
}

TEST_CASE("keep_blocks spares what is not fed, on any branch, and deletes nothing in PostgreSQL") {
  if (!have_postgres()) return;
  query_fixture store{1, {.keep_blocks = 3}};
  fed_database database;
  stepped_feed feeder{store, database.settings};
  const auto stored_after_pruning = [&] {
    while (store.upkeep()) continue;
    return store.sql("SELECT min(height), count(*) FROM block").at(0);
  };
  store.writer.note_fed({});
  const int fork = make_branch(store, query_fixture::genesis, 3);
  const int fed_tip = make_branch(store, fork, 4);
  take_branch(store, fed_tip);
  CHECK(stored_after_pruning() == "0|8");
  store.writer.note_fed({feeder.settle().chains});

  int blocks = 0;
  SUBCASE("the chain grows") {
    take_branch(store, make_branch(store, fed_tip, 10));
    CHECK(stored_after_pruning() == "8|10");
    blocks = 18;
  }
  SUBCASE("it switches at heights that were fed") {
    take_branch(store, make_branch(store, fork, 14));
    CHECK(stored_after_pruning() == "0|22");
    blocks = 22;
  }
  SUBCASE("it switches, and comes back") {
    take_branch(store, make_branch(store, fork, 5));
    take_branch(store, make_branch(store, fed_tip, 10));
    CHECK(stored_after_pruning() == "4|19");
    blocks = 23;
  }
  store.writer.note_fed({feeder.settle().chains});
  CHECK(stored_after_pruning() == "15|3");
  feeder.settle();
  CHECK(database.integer("SELECT count(*) FROM block") == blocks);
  CHECK(chain_in(database) == chain_to(store, store.chain(1).back()));
}

TEST_CASE("the searches use the indexes") {
  if (!have_postgres()) return;
  query_fixture store;
  for (std::uint8_t height = 0; height < 50; ++height) {
    std::vector<transaction> payments;
    for (std::uint8_t number = 0; number < 100; ++number)
      payments.push_back(
          spending({{sha256(bytes{height, number}), 0}},
                   {{10, p2pkh_script(byte_view{sha256(bytes{number, height}).data}.first(20))}}));
    store.mine(payments);
  }
  store.mine({made_up_payment(7)});
  fed_database database;
  stepped_feed{store, database.settings}.settle();
  const std::string script = to_hex(owner(7));
  database.execute("BEGIN");
  for (const std::string& search :
       {"search_output('{" + script + "}')", "search_output_prefix('" + script.substr(0, 20) + "')",
        "search_unspent_output('\\x" + script + "')"}) {
    CAPTURE(search);
    CHECK(database.rows("SELECT value_satoshis FROM " + search) == lines{"10"});
    CHECK(database.integer("SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables"
                           " WHERE schemaname = current_schema") < 500);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

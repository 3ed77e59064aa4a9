// What the server, its administrator and other Dovetails do to a feed.

#include <csignal>
#include <future>

#include "storage/core/sqlite.hpp"
#include "tests/postgres/fed_database.hpp"
#include "tools/rig/relay.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;
using doctest::Contains;

TEST_SUITE_BEGIN("the feed and its server");

bool says(const std::string& text, std::string_view part) { return text.find(part) != text.npos; }

void mine_blocks(query_fixture& store, int count) {
  for (; count > 0; --count)
    store.mine({spending({{store.blocks.back().hash, 0}}, {{10, owner(1)}, {20, owner(2)}})});
}

std::string url_through(std::uint16_t port) {
  return fmt::format("postgresql://admin:{}@127.0.0.1:{}/postgres?connect_timeout=2",
                     shared_cluster().password(), port);
}

TEST_CASE("tables that are not Dovetail's, or of another version, are refused untouched") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database{config::postgres_settings{shared_cluster().url(), "taken"}};
  database.execute(
      "DROP SCHEMA IF EXISTS taken CASCADE; CREATE SCHEMA taken;"
      " CREATE TABLE customer AS SELECT 'kept' AS name");
  stepped_feed feeder{store, database.settings};
  const auto contents = [&] {
    return database.rows(
        "SELECT relname, xmin FROM pg_class WHERE relnamespace = 'taken'::regnamespace ORDER BY 1");
  };
  std::string cause;
  SUBCASE("a table of the same name") {
    database.execute("CREATE TABLE block(height bigint)");
    cause = "schema \"taken\" has tables that are not Dovetail's (block)";
  }
  SUBCASE("a type of the same name") {
    database.execute("CREATE TYPE enum_nonfungible_token_capability AS ENUM ('other')");
    cause = "already exists";
  }
  SUBCASE("a newer version") {
    feeder.settle();
    database.execute("UPDATE dovetail_feed SET schema_version = 3");
    feeder.restart();
    mine_blocks(store, 1);
    cause = "knows up to version 2: upgrade it";
  }
  SUBCASE("a node of the same name on another network") {
    query_fixture other;
    mine_blocks(other, 1);
    stepped_feed{other, database.settings}.settle();
    database.execute("UPDATE dovetail_node SET network = 'bch-mainnet'");
    cause = "has a node named \"a\" on bch-mainnet, not bch-regtest";
  }
  const lines before = contents();
  const std::string failure = feeder.failure();
  CHECK_MESSAGE(says(failure, cause), failure);
  CHECK(contents() == before);
  CHECK(database.rows("SELECT name FROM customer") == lines{"kept"});
}

TEST_CASE("a wrong password and each missing privilege are named, and the cure is taken up") {
  if (!have_postgres()) return;
  const auto& cluster = shared_cluster();
  fed_database server;
  server.execute("CREATE USER feeder PASSWORD 'another'");
  server.execute("CREATE DATABASE guarded");
  fed_database owner{config::postgres_settings{cluster.url("guarded")}};
  owner.execute(
      "REVOKE ALL ON DATABASE guarded FROM PUBLIC; REVOKE ALL ON SCHEMA public FROM PUBLIC");
  query_fixture store;
  stepped_feed feeder{store, {cluster.url("guarded", "feeder")}};
  const auto check_failure = [&](std::string_view cause, const std::string& cure) {
    const std::string failure = feeder.failure();
    CHECK_MESSAGE(says(failure, cause), failure);
    CHECK_FALSE(says(failure, cluster.password()));
    owner.execute(cure);
  };
  check_failure("the password is wrong", "ALTER USER feeder PASSWORD '" + cluster.password() + "'");
  check_failure("a privilege is missing", "GRANT CONNECT ON DATABASE guarded TO feeder");
  check_failure("GRANT USAGE, CREATE ON SCHEMA \"public\" TO feeder",
                "GRANT USAGE, CREATE ON SCHEMA public TO feeder");
  feeder.settle();
  owner.execute("REVOKE INSERT ON output FROM feeder");
  mine_blocks(store, 1);
  check_failure("a privilege is missing: permission denied for table output",
                "GRANT INSERT ON output TO feeder");
  feeder.settle();
  CHECK(owner.difference_from(store.writer.connection()) == "");
}

TEST_CASE("a URL that libpq cannot read is refused without being quoted") {
  for (const char* url :
       {"postgresql://user:hunter%zz@127.0.0.1/chain", "password=two hunter",
        "postgresql://user:hunter@[::1/chain", "postgresql://127.0.0.1?hunter=1"}) {
    CHECK_THROWS_WITH(postgres::check_url(url),
                      "url under [postgres] is malformed, or has an option that libpq does not "
                      "know. In a password, write % as %25");
  }
}

TEST_CASE("a full disk is named, and costs nothing once there is room") {
  if (!have_postgres()) return;
  rig::postgres_cluster cluster{quick_settings()};
  fed_database database{cluster.url()};
  query_fixture store;
  mine_blocks(store, 3);
  stepped_feed feeder{store, database.settings};
  feeder.step();
  const auto file = cluster.data() / database.rows("SELECT pg_relation_filepath('output')").at(0);
  const auto swap_in = [&](const auto& replacement) {
    cluster.stop();
    replacement();
    cluster.start();
    database.reconnect();
    feeder.restart();
  };
  swap_in([&] {
    rename(file, cluster.data() / "empty");
    std::filesystem::create_symlink("/dev/full", file);
  });
  const std::string failure = feeder.failure();
  CHECK_MESSAGE(says(failure, "the server's disk is full"), failure);
  CHECK(database.integer("SELECT count(*) FROM transaction") == 0);
  swap_in([&] { rename(cluster.data() / "empty", file); });
  feeder.settle();
  CHECK(database.difference_from(store.writer.connection()) == "");
}

TEST_CASE("a promoted standby that lost the last commits ends complete, with nothing twice") {
  if (!have_postgres()) return;
  rig::postgres_cluster primary{quick_settings()};
  rig::postgres_cluster standby{primary, quick_settings()};
  fed_database before{primary.url()};
  fed_database after{config::postgres_settings{standby.url() + "?target_session_attrs=any",
                                               before.settings.schema}};
  query_fixture store;
  mine_blocks(store, 30);
  stepped_feed feeder{store,
                      {fmt::format("postgresql://admin:{}@127.0.0.1:{},127.0.0.1:{}/postgres",
                                   primary.password(), standby.port(), primary.port()),
                       before.settings.schema},
                      {.step_rows = 5}};
  for (int steps = 0; steps < 3; ++steps) feeder.step();
  REQUIRE(rig::wait_until(
      [&] { return after.has_tables() && after.integer("SELECT count(*) FROM block") == 10; }));
  standby.stop();
  for (int steps = 0; steps < 2; ++steps) feeder.step();
  CHECK(before.integer("SELECT count(*) FROM block") == 20);
  primary.crash();
  standby.start();
  after.reconnect();

  CHECK(says(feeder.failure(), "connection"));
  CHECK(says(feeder.failure(), "read-only"));
  after.execute("SELECT pg_promote()");
  CHECK(after.integer("SELECT count(*) FROM block") == 10);
  feeder.settle();
  CHECK(after.broken_promises() == lines{});
  CHECK(after.difference_from(store.writer.connection()) == "");
}

TEST_CASE("of two feeds one stands by, and takes over from one that fails") {
  if (!have_postgres()) return;
  std::array<query_fixture, 2> stores;
  fed_database database;
  for (query_fixture& store : stores) mine_blocks(store, 3);
  stepped_feed first{stores[0], database.settings};
  stepped_feed second{stores[1], database.settings};
  first.settle();
  for (int seconds = 0; seconds < 20; ++seconds) {
    first.step();
    second.request.now += 1s;
    const auto result = second.step();
    REQUIRE(result.state == feed_state::standby);
    REQUIRE(result.is_level);
    REQUIRE(result.chains.at(0).heights.count() == 4);
  }
  mine_blocks(stores[1], 1);
  CHECK_FALSE(second.step().is_level);

  const auto takes_over = [&] { return second.run().state == feed_state::following; };
  SUBCASE("it ends") {
    first.restart();
    CHECK(rig::wait_until(takes_over));
  }
  SUBCASE("it falls silent") {
    REQUIRE(rig::wait_until([&] {
      return database.integer("SELECT count(*) FROM pg_stat_activity WHERE state = 'active'") == 1;
    }));
    CHECK_FALSE(takes_over());
    second.request.now += 5s;
    CHECK(rig::wait_until(takes_over));
    CHECK_THROWS_AS(first.step(), postgres::error);
  }
  SUBCASE("its nodes fail") {
    first.request.follows_tips = second.request.follows_tips = false;
    second.step();
    CHECK(first.step().state == feed_state::following);
    second.request.follows_tips = true;
    second.step();
    for (int steps = 0; steps < 2; ++steps) CHECK(first.step().state == feed_state::standby);
    CHECK(takes_over());
  }
  CHECK(first.step().state == feed_state::standby);
  CHECK(database.integer("SELECT count(*) FROM node_block") == 5);
}

TEST_CASE("a step that waits for the server holds no snapshot of the store, and shows nothing") {
  if (!have_postgres()) return;
  query_fixture store;
  fed_database database;
  stepped_feed feeder{store, database.settings, {.batch_bytes = 1}};
  feeder.settle();
  mine_blocks(store, 2);
  database.execute("BEGIN; LOCK output IN SHARE MODE");
  auto stepping = std::async([&] { feeder.step(); });
  REQUIRE(rig::wait_until(
      [&] { return database.integer("SELECT count(*) FROM pg_locks WHERE NOT granted") > 0; }));
  CHECK(sqlite3_txn_state(store.writer.connection().handle(), nullptr) == SQLITE_TXN_NONE);
  CHECK(database.integer("SELECT count(*) FROM block") == 1);
  feeder.feed->interrupt();
  CHECK_THROWS_WITH(stepping.get(), "Dovetail is stopping");
}

TEST_CASE("a slow statement is waited for, and a black hole is given up or interrupted") {
  if (!have_postgres()) return;
  rig::relay network{shared_cluster().port()};
  postgres::latch stop;
  SUBCASE("slow") {
    postgres::connection server{url_through(network.port()), stop, 500ms};
    CHECK(server.query("SELECT 7 FROM pg_sleep(1.7)").integer(0, 0) == 7);
    CHECK(network.connections() > 1);
  }
  SUBCASE("given up") {
    postgres::connection server{url_through(network.port()), stop, 200ms};
    network.fall_silent();
    auto outcome = std::async([&] { server.execute("SELECT"); });
    REQUIRE(rig::wait_until([&] { return network.connections() > 1; }));
    network.recover();
    CHECK_THROWS_WITH(outcome.get(), Contains("has stopped answering"));
  }
  SUBCASE("interrupted") {
    postgres::connection server{url_through(network.port()), stop, 1h};
    network.fall_silent();
    auto asking = std::async([&] { server.execute("SELECT"); });
    auto connecting = std::async([&] {
      postgres::connection{url_through(network.port()), stop, 1h};
    });
    REQUIRE(rig::wait_until([&] { return network.connections() > 1; }));
    stop.raise();
    CHECK_THROWS_WITH(asking.get(), "Dovetail is stopping");
    CHECK_THROWS_WITH(connecting.get(), "Dovetail is stopping");
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

// The real binary, between a simulated node and a real server.

#include <random>

#include "config/networks.hpp"
#include "storage/sql/install.hpp"
#include "tests/end_to_end/scene.hpp"
#include "tests/postgres/fed_database.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/file_contents.hpp"
#include "tools/rig/http_exchange.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("dovetail run with [postgres]");

struct served_chain {
  explicit served_chain(int blocks, simnode::behaviour acts = {})
      : node{serve(chain, chain.extend(simnode::genesis_id, blocks, {.transactions = 10}), acts)} {}

  /// Replaces `depth` blocks with one more, the first of which has the mempool.
  void mine(int depth = 0) {
    node.with([&](simnode::node& core) {
      if (depth == 0)
        return core.set_tip(chain.extend_with(core.tip(), core.pool().transactions()));
      const auto fork = chain.tree()->ancestor(core.tip(), core.height() - depth);
      core.set_tip(chain.extend(fork, depth + 1, {.transactions = 5}));
    });
  }
  block_ref tip() {
    return node.with([&](simnode::node& core) {
      return block_ref{core.height(), chain[core.tip()].hash};
    });
  }

  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  simnode::server node;
};

struct feeding_scene : scene {
  feeding_scene(served_chain& source, const std::string& settings, rig::arguments more = {})
      : source{source}, flags{rig::joined(rig::with_settings(database, settings), more)} {
    launch();
  }

  void launch() { start({source.node.node_argument("a")}, flags); }
  void await_tip() {
    await("the tip", [&, tip = source.tip()] { return tables.has_block(tip.height, tip.hash); });
  }
  nlohmann::json feed() {
    const auto shown =
        rig::run(rig::dovetail_command({"admin", "status", "--json", "--db", database}));
    const auto status = nlohmann::json::parse(shown.out, nullptr, false);
    const bool has_feed = status.contains("postgres") && status["postgres"].is_object();
    return has_feed ? status["postgres"] : nlohmann::json::object();
  }
  void await_state(const char* state) {
    await(state, [&] { return feed()["state"] == state; });
  }
  void await_equal(fed_database& fed) {
    await_tip();
    storage::database store{database};
    query::install_sql(
        store.handle(), [](const std::string& /*notice*/) {}, config::builtin_networks());
    std::string difference;
    CHECK_MESSAGE(
        rig::wait_until([&] { return (difference = fed.difference_from(store)).empty(); }),
        difference, indexer->err());
  }

  served_chain& source;
  rig::arguments flags;
};

bool has_block(fed_database& fed, const block_ref& block) {
  return fed.has_tables() &&
         fed.integer("SELECT count(*) FROM block WHERE hash = '\\x" + block.hash.hex() + "'") == 1;
}

void change_mempool(served_chain& source, std::mt19937& random) {
  source.node.with([&](simnode::node& core) {
    const auto held = core.pool().transactions();
    if (held.empty()) return core.add_transactions(source.chain.loose_payments(core.tip(), 6));
    core.add_transaction(source.chain.replacement(held[random() % held.size()]));
  });
}

TEST_CASE(
    "turned on for a full store, it follows through reorganisations and kills of either side") {
  if (!have_postgres()) return;
  rig::postgres_cluster cluster{quick_settings()};
  fed_database fed{cluster.url()};
  served_chain source{40, {.whitelisted = true}};
  feeding_scene run{source, "", {"--until-synced"}};
  REQUIRE(run.indexer->wait().status == 0);
  run.flags = rig::with_settings(run.database, fed.toml());
  const auto settled = rig::run(rig::run_command(run.database, {source.node.node_argument("a")},
                                                 rig::joined(run.flags, {"--until-settled"})));
  REQUIRE_MESSAGE(settled.status == 0, settled.err);
  CHECK(fed.rows("SELECT stage, count(*) FROM dovetail_feed, node_block GROUP BY 1") ==
        lines{"following|41"});

  run.launch();
  std::mt19937 random{17};
  for (int round = 1; round <= 24; ++round) {
    change_mempool(source, random);
    if (random() % 3 > 0) source.mine(static_cast<int>(random() % 2 * (1 + random() % 3)));
    if (round % 7 == 0) {
      cluster.crash();
      cluster.start();
      fed.reconnect();
    } else if (round % 5 == 0) {
      run.indexer->stop(SIGKILL);
      run.launch();
    }
    run.await_tip();
    REQUIRE(fed.broken_promises() == lines{});
  }
  run.await_equal(fed);
  CHECK(fed.integer("SELECT count(*) FROM node_block_history") > 0);
  CHECK(fed.integer("SELECT count(*) FROM node_transaction_history") > 0);
  run.interrupt();
}

TEST_CASE("the primary is killed in mid-load, and its promoted standby ends complete") {
  if (!have_postgres()) return;
  rig::postgres_cluster primary{quick_settings()};
  rig::postgres_cluster standby{primary, quick_settings()};
  fed_database fed{standby.url() + "?target_session_attrs=any"};
  fed_database both{config::postgres_settings{
      fmt::format("postgresql://admin:{}@127.0.0.1:{},127.0.0.1:{}/postgres", primary.password(),
                  primary.port(), standby.port()),
      fed.settings.schema}};
  served_chain source{120, {.hang_after_blocks = 60}};
  feeding_scene run{source, both.toml()};
  run.await("some blocks",
            [&] { return fed.has_tables() && fed.integer("SELECT count(*) FROM block") > 0; });
  run.await("progress", [&] { return run.feed()["percent"] > 0; });
  CHECK(run.feed()["state"] == "loading");
  primary.crash();
  source.node.with([](simnode::node& core) {
    core.acts = {};
    core.drop_peers();
  });
  run.await_state("failing");
  fed.execute("SELECT pg_promote()");
  CHECK(fed.broken_promises() == lines{});
  run.await_equal(fed);
  CHECK(fed.integer("SELECT count(*) FROM node_block") == 121);
  run.interrupt();
}

TEST_CASE("a second Dovetail takes over from one that is killed, or frozen") {
  if (!have_postgres()) return;
  fed_database fed;
  served_chain source{20};
  feeding_scene first{source, fed.toml()};
  first.await_state("following");
  feeding_scene second{source, fed.toml()};
  second.await_state("standby");

  first.indexer->stop(SIGKILL);
  source.mine(2);
  second.await("the switch", [&] { return has_block(fed, source.tip()); });
  first.launch();
  first.await_state("standby");

  second.indexer->signal(SIGSTOP);
  source.mine();
  first.await("the block", [&] { return has_block(fed, source.tip()); });
  second.indexer->signal(SIGCONT);
  second.await_state("standby");
  CHECK(fed.broken_promises() == lines{});
  CHECK(fed.rows("SELECT * FROM node_height_range") == lines{"1|0|22"});
  CHECK(fed.integer("SELECT count(*) FROM node_block_history") == 2);
}

TEST_CASE("a frozen server holds up neither the sync nor the end, and keep_blocks waits") {
  if (!have_postgres()) return;
  rig::postgres_cluster cluster{quick_settings()};
  fed_database fed{cluster.url()};
  served_chain source{4};
  feeding_scene run{source, fed.toml() + "[scan]\nkeep_blocks = 5"};
  run.await_equal(fed);
  run.await("no lag", [&] { return run.feed()["blocks_behind"] == 0; });

  cluster.signal(SIGSTOP);
  for (int block = 0; block < 12; ++block) {
    source.mine();
    run.await_tip();
  }
  run.await("the lag", [&] {
    auto feed = run.feed();
    return feed["blocks_behind"] == 12 && feed["lag_seconds"] > 0;
  });
  run.await("the fed blocks to go", [&] { return run.tables.block_count() == 12; });
  run.interrupt();
  run.launch();
  run.await_state("connecting");
  run.interrupt();
  CHECK(run.tables.block_count() == 12);

  cluster.signal(SIGCONT);
  run.launch();
  run.await("pruning", [&] { return run.tables.block_count() == 5; });
  CHECK(fed.rows("SELECT * FROM node_height_range") == lines{"1|0|16"});
}

TEST_CASE("a wrong password is named in the log, status, health and metrics, and is in none") {
  if (!have_postgres()) return;
  const std::string password = "n0t-the-one";
  const fed_database fed{fmt::format("postgresql://admin:{}@127.0.0.1:{}/postgres", password,
                                     shared_cluster().port())};
  served_chain source{3};
  const scratch_directory files;
  const auto port = simnode::reserve_port();
  feeding_scene run{source,
                    fmt::format("{}[http]\nlisten = {}", fed.toml(), simnode::local_port(port)),
                    {"--record", files / "trace"}};
  run.await_tip();
  run.await("a second try", [&] { return run.feed()["failures"] > 1; });
  const auto get = [&](const char* path) {
    return rig::http_exchange(simnode::local_port(port),
                              fmt::format("GET {} HTTP/1.0\r\n\r\n", path));
  };
  run.await("health", [&] { return get("/health").status == 200; });
  const auto admin = [&](const rig::arguments& words) {
    return rig::run(rig::dovetail_command(rig::joined(words, {"--db", run.database}))).out;
  };
  std::map<std::string, std::string> shown{
      {"status", admin({"admin", "status"})},
      {"inspect", admin({"admin", "inspect", "postgres_feed"})},
      {"health", get("/health").body},
      {"metrics", get("/metrics").body}};
  shown["log"] = run.interrupt().err;
  shown["trace"] = contents_of(files / "trace");
  CHECK(lines_with(shown["log"], {"postgres:"}) == 1);
  CHECK(rig::run(rig::dovetail_command({"trace", "replay", files / "trace"})).status == 0);

  run.flags = rig::joined(rig::with_settings(run.database, fed.toml()), {"--until-settled"});
  run.launch();
  CHECK(run.indexer->wait().status == 1);
  shown["verdict"] = run.indexer->err();
  for (const auto& [place, text] : shown) {
    CAPTURE(place);
    CHECK(lines_with(text, {"the password is wrong"}) > 0);
    CHECK(lines_with(text, {password}) == 0);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

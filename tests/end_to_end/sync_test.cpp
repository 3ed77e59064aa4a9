#include <fmt/format.h>

#include "scene.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {

using namespace std::chrono_literals;
using simnode::genesis_id;

TEST_SUITE("sync") {
  TEST_CASE_FIXTURE(scene, "real chains from genesis sync side by side, byte for byte") {
    if (!have_chain_data()) return;
    const auto bitcoin =
        simnode::block_tree::load(chain_data_path("chains/btc-bch-main-0-2999.blk"));
    const auto litecoin = simnode::block_tree::load(chain_data_path("chains/ltc-main-0-179.blk"));
    simnode::server bch{simnode::network_named("bch-mainnet"), bitcoin, bitcoin->newest()};
    simnode::server btc{simnode::network_named("btc-mainnet"), bitcoin, bitcoin->newest()};
    simnode::server ltc{simnode::network_named("ltc-mainnet"), litecoin, litecoin->newest()};
    rig::sync(database,
              {bch.node_argument("bch"), btc.node_argument("btc"), ltc.node_argument("ltc")});

    CHECK(tables.chain("bch") == hashes_to(*bitcoin, 2999));
    CHECK(tables.chain("btc") == hashes_to(*bitcoin, 2999));
    CHECK(tables.chain("ltc") == hashes_to(*litecoin, 179));
    CHECK_MESSAGE(tables.block_count() == 3000 + 180, "shared history is stored once");
    for (const auto height : {0, 170, 2999}) {
      CHECK(raw_block((*bitcoin)[height].hash) == to_hex((*bitcoin)[height].raw));
    }
    const auto totals = rig::sql_rows(
        database, "SELECT count(*) AS outputs, sum(value_satoshis) AS value FROM output");
    CHECK(totals[0]["outputs"] == 3075 + 180);
    CHECK(totals[0]["value"] == 15'750'152'000'000 + 900'000'000'000);
    check_verifies();
  }

  TEST_CASE_FIXTURE(scene, "witnesses are asked for and kept") {
    simnode::miner chain{"btc-regtest", 1, simnode::features::segwit()};
    const auto tip = chain.extend(genesis_id, 5, {.transactions = 30});
    simnode::server node{simnode::network_named("btc-regtest"), chain.tree(), tip};
    rig::sync(database, {node.node_argument("core")});
    CHECK(raw_block(chain[tip].hash) == to_hex(chain[tip].raw));
  }

  TEST_CASE_FIXTURE(scene, "a node is reached by IPv6 address or by host name") {
    simnode::miner chain{"bch-regtest"};
    const auto tip = chain.extend(genesis_id, 20, {.transactions = 3});
    std::optional<simnode::server> node;
    std::string host;
    SUBCASE("IPv6") {
      host = "[::1]";
      try {
        node.emplace(simnode::network_named("bch-regtest"), chain.tree(), tip, simnode::behaviour{},
                     simnode::server::listen_on{.ipv6 = true});
      } catch (const std::system_error&) {
        MESSAGE("SKIPPED: this machine has no IPv6 loopback");
        return;
      }
    }
    SUBCASE("host name") {
      host = "localhost";
      node.emplace(simnode::network_named("bch-regtest"), chain.tree(), tip);
    }
    rig::sync(database, {fmt::format("near:{}:{}:bch-regtest", host, node->port())});
    CHECK(tables.chain("near") == hashes_to(*chain.tree(), tip));
  }

  TEST_CASE_FIXTURE(scene, "Ctrl-C in mid-sync exits 0, and the next run fetches only the rest") {
    simnode::miner chain{"bch-regtest"};
    const auto tip = chain.extend(genesis_id, 400, {.transactions = 5});
    auto node = serve(chain, tip, {.hang_after_blocks = 150});
    start({node.node_argument("only")});
    await("some blocks", [&] { return tables.block_count() >= 100; });
    interrupt();
    const auto saved = tables.block_count();
    CHECK(saved <= 150);
    check_verifies();

    node.with([](simnode::node& core) {
      core.drop_peers();
      core.acts = {};
      core.log.served.clear();
    });
    rig::sync(database, {node.node_argument("only")});
    CHECK(tables.chain("only") == hashes_to(*chain.tree(), tip));
    CHECK(node.with([](auto& core) { return std::ssize(core.log.served); }) == 401 - saved);
  }

  TEST_CASE_FIXTURE(scene, "a second writer is refused, and the first goes on") {
    simnode::miner chain{"bch-regtest"};
    auto tip = chain.extend(genesis_id, 10);
    auto node = serve(chain, tip);
    start({node.node_argument("only")});
    await_chain("only", hashes_to(*chain.tree(), tip));

    const auto second = try_to_sync({node.node_argument("only")});
    CHECK(second.status == 1);
    CHECK_MESSAGE(lines_with(second.err, {database, "nother"}) == 1, second.err);
    CHECK(node_status().size() == 1);

    node.with([&](simnode::node& core) { core.set_tip(tip = chain.extend(tip, 1)); });
    await_chain("only", hashes_to(*chain.tree(), tip));
    interrupt();
  }

  TEST_CASE_FIXTURE(scene, "readers see only whole blocks during a sync") {
    simnode::miner chain{"bch-regtest", 2, simnode::features::bitcoin_cash()};
    const auto tip = chain.extend(genesis_id, 300, {.transactions = 40});
    auto node = serve(chain, tip, {.block_interval = 3ms, .hang_after_blocks = 0});
    start({node.node_argument("only")});
    for (const int allowed : {60, 120, 180, 240, 301}) {
      node.with([&](simnode::node& core) { core.acts.hang_after_blocks = allowed; });
      await("more blocks", [&] { return tables.block_count() > allowed - 55; });
      const auto counts =
          rig::sql_rows(database,
                        "SELECT (SELECT sum(transaction_count) FROM block) AS listed,"
                        " (SELECT count(raw) FROM tx) AS readable");
      CHECK(counts[0]["listed"] > 0);
      CHECK(counts[0]["listed"] == counts[0]["readable"]);
    }
    await_chain("only", hashes_to(*chain.tree(), tip));
  }

  TEST_CASE_FIXTURE(scene, "a reorganisation while stopped is followed, also to a shorter branch") {
    simnode::miner chain{"bch-regtest"};
    const auto fork = chain.extend(genesis_id, 30, {.transactions = 4});
    const auto first = chain.extend(fork, 20, {.transactions = 4});
    const auto second = chain.extend(fork, 7, {.transactions = 4});
    auto node = serve(chain, first);
    rig::sync(database, {node.node_argument("only")});
    node.with([&](simnode::node& core) { core.set_tip(second); });
    rig::sync(database, {node.node_argument("only")});

    CHECK(tables.chain("only") == hashes_to(*chain.tree(), second));
    CHECK(tables.block_count() == 1 + 30 + 20 + 7);
    CHECK(tables.integer("SELECT count(*) FROM node_block_history") == 20);
    check_verifies();
  }
}

TEST_SUITE("bad input") {
  TEST_CASE_FIXTURE(scene, "a wrong port, network or genesis is named in one line") {
    simnode::miner chain{"bch-regtest"};
    auto node = serve(chain, chain.extend(genesis_id, 5));
    simnode::miner other{std::make_shared<simnode::block_tree>(simnode::make_genesis(7))};
    auto stranger = serve(other, other.extend(genesis_id, 5));

    std::string address = node.address();
    std::string network_name = "bch-regtest";
    std::string to_change;
    SUBCASE("port") {
      node.stop();
      to_change = "port";
    }
    SUBCASE("network") {
      network_name = "bch-mainnet";
      to_change = "network";
    }
    SUBCASE("genesis") {
      address = stranger.address();
      to_change = "genesis";
    }
    const auto result = try_to_sync({fmt::format("mine:{}:{}", address, network_name)});
    CAPTURE(result.err);
    CHECK(result.status == 1);
    // Once when it happens, and once more as the reason for giving up.
    const auto mentions = lines_with(result.err, {"mine", to_change});
    CHECK(mentions >= 1);
    CHECK(mentions <= 2);
    CHECK(tables.integer("SELECT count(*) FROM block WHERE height > 0") == 0);
  }

  TEST_CASE_FIXTURE(scene, "a file that is not a Dovetail database is refused untouched") {
    simnode::miner chain{"bch-regtest"};
    auto node = serve(chain, genesis_id);
    directory.write(database.filename(), "These are somebody's notes, and no database at all.\n");
    const auto before = read_file(database);

    const auto result = try_to_sync({node.node_argument("only")});
    CHECK(result.status == 1);
    CHECK_MESSAGE(lines_with(result.err, {database, "not a Dovetail database"}) == 1, result.err);
    CHECK(read_file(database) == before);
    CHECK(std::distance(std::filesystem::directory_iterator{directory.path()}, {}) == 2);
  }
}

}  // namespace dovetail::test

#include <fmt/format.h>

#include "messages/chain/block.hpp"
#include "scene.hpp"

namespace dovetail::test {
namespace {

using nlohmann::json;
using rig::litecoind;

/// Coinbases can be spent after this many blocks.
constexpr int maturity = 100;
/// Without it, nothing tells a peer that it may ask for the mempool.
constexpr const char* lists_mempool = "-peerbloomfilters=1";

hash256 pay(const litecoind& node, std::string_view address_type, double coins = 1) {
  const auto txid =
      node.call("sendtoaddress", {node.call("getnewaddress", {"", address_type}), coins});
  return hash256::parse(txid.get<std::string>()).value();
}

std::string rpc_block(const litecoind& node, const hash256& hash) {
  return node.call("getblock", {hash.hex(), 0});
}

/// Puts every block together again from the tables, in one query rather than a process each.
void check_every_block(const scene& run, const litecoind& node) {
  const auto rows = rig::sql_rows(
      run.database,
      "SELECT block.hash, block.size_bytes, tx.raw FROM block"
      " JOIN block_transaction ON block_internal_id = block.internal_id"
      " JOIN tx ON tx.hash = transaction_hash ORDER BY block.height, transaction_index");
  auto row = rows.begin();
  for (const auto& hash : node.chain()) {
    CAPTURE(hash.hex());
    const auto raw = from_hex(rpc_block(node, hash)).value();
    transaction_view tx;
    for (block_view view{raw}; view.next(tx); ++row) {
      REQUIRE(row != rows.end());
      REQUIRE(*row ==
              json{{"hash", hash.hex()}, {"size_bytes", raw.size()}, {"raw", to_hex(tx.raw())}});
    }
  }
  CHECK(row == rows.end());
}

void await_same_chain(const litecoind& left, const litecoind& right) {
  REQUIRE(rig::wait_until(
      [&] { return left.call("getbestblockhash") == right.call("getbestblockhash"); }));
}

/// Two real nodes on one chain. `first` has coins to spend.
struct two_litecoinds : scene {
  litecoind first{directory / "first",
                  {litecoind::without_mweb, litecoind::whitelisted, lists_mempool,
                   "-mempoolreplacement=1", "-walletrbf"}};
  litecoind second;

  explicit two_litecoinds(int blocks, const rig::arguments& second_flags)
      : second{directory / "second", rig::joined({litecoind::without_mweb}, second_flags)} {
    first.mine_to_wallet(10);
    first.mine(blocks - 10);
    rejoin();
  }

  void split() const { second.disconnect_from(first); }
  void rejoin() const {
    second.connect_to(first);
    await_same_chain(first, second);
  }
  rig::arguments both() const {
    return {first.node_argument("first"), second.node_argument("second")};
  }
  void await_both() {
    await_view("first", first);
    await_view("second", second);
  }
  std::int64_t removals(const hash256& txid, std::string_view reason) {
    return tables.integer(
        fmt::format("SELECT count(*) FROM node_transaction_history WHERE node_internal_id = 1"
                    " AND transaction_hash = x'{}' AND reason = '{}'",
                    txid.hex(), reason));
  }
};

}  // namespace

TEST_SUITE("litecoind") {
  TEST_CASE_FIXTURE(scene,
                    "thousands of blocks equal the node's, and both sides survive restarts") {
    if (!have_litecoind()) return;
    litecoind node{directory / "node"};
    node.mine_to_wallet(5);
    node.mine(maturity);
    std::vector<hash256> with_payments;
    for (int round = 0; round < 4; ++round) {
      // Large amounts force later rounds to spend the outputs of earlier ones.
      for (const auto* type : {"legacy", "p2sh-segwit", "bech32"}) pay(node, type, 70);
      node.mine(1);
      with_payments.push_back(node.chain().back());
    }
    node.mine(2100);

    start({node.node_argument("real")});
    await_view("real", node);
    check_every_block(*this, node);
    std::set<bool> witness_use;
    for (const auto& hash : with_payments) {
      const auto stored = raw_block(hash);
      CHECK(stored == rpc_block(node, hash));
      const auto parsed = block::parse(from_hex(stored).value());
      for (const auto& tx : std::span{parsed.transactions}.subspan(1)) {
        for (const auto& input : tx.inputs) witness_use.insert(!input.witness.empty());
      }
    }
    CHECK_MESSAGE(witness_use.size() == 2, "the chain should have legacy and segwit spends");

    node.mine(1);
    await_view("real", node);

    node.stop();
    node.start();
    node.mine(2);
    await_view("real", node);

    interrupt();
    node.mine(3);
    rig::sync(database, {node.node_argument("real")});
    CHECK(tables.chain("real") == node.chain());
    check_verifies();
  }

  TEST_CASE_FIXTURE(scene, "a broadcast within MWEB goes by RPC, and gets the node's id") {
    if (!have_litecoind()) return;
    litecoind node{directory / "node", {litecoind::whitelisted}};
    node.mine_to_wallet(1);
    node.mine(430);
    pay(node, "mweb", 45);
    node.mine(2);
    start({}, rig::with_settings(database,
                                 fmt::format("[[node]]\nname = 'real'\naddress = '{}'\nnetwork = "
                                             "'ltc-regtest'\nrpc = 'http://test:test@127.0.0.1:{}'",
                                             node.address(), node.rpc_port())));
    await_chain("real", node.chain());
    pay(node, "mweb", 20);
    const std::string txid = node.mempool().begin()->hex();
    const std::string raw = node.call("getrawtransaction", nlohmann::json::array({txid}));
    REQUIRE(transaction_view{from_hex(raw).value()}.is_mweb_only());
    const auto said = rig::run(rig::dovetail_command({"broadcast", raw, "--db", database}));
    CHECK(said.out == fmt::format("accepted {}\n", txid));
  }

  TEST_CASE_FIXTURE(scene, "blocks with MWEB equal the node's") {
    if (!have_litecoind()) return;
    litecoind node{directory / "node", {litecoind::whitelisted}};
    node.mine_to_wallet(1);
    node.mine(430);
    pay(node, "mweb", 45);
    node.mine(2);
    start({node.node_argument("real")});
    await_chain("real", node.chain());

    // From MWEB to MWEB, which has no transparent part, and then a peg-out.
    for (const auto* type : {"mweb", "bech32"}) {
      pay(node, type, 20);
      node.mine(1);
    }
    const auto chain = node.chain();
    await_chain("real", chain);
    for (const auto& hash : std::span{chain}.subspan(432)) {
      const auto stored = raw_block(hash);
      CHECK(stored == rpc_block(node, hash));
      CHECK_FALSE(block::parse(from_hex(stored).value()).extension.empty());
    }
    CHECK(node.call("getpeerinfo").at(0).at("id") == 0);
    interrupt();
    check_verifies();
  }

  TEST_CASE("a pruning node leaves a named gap alone, and none beside a full one") {
    if (!have_litecoind()) return;
    two_litecoinds run{500, {"-prune=1"}};
    run.split();
    const auto alone = run.try_to_sync({run.second.node_argument("second")});
    CHECK(alone.status == 1);
    // It promises 288 blocks, and hangs up only when asked for one more than 290 under its tip.
    CHECK_MESSAGE(lines_with(alone.err, {"second", "0-209", "pruned"}) >= 1, alone.err);
    CHECK(run.tables.block_count() == 291);

    std::filesystem::path together = run.directory / "together.db";
    for (const auto& database : {run.database, together}) {
      const auto result = rig::sync(database, run.both());
      CHECK_MESSAGE(lines_with(result.err, {"second", "closed"}) == 0, result.err);
      rig::plain_tables tables{database};
      CHECK(tables.chain("first") == run.first.chain());
      CHECK(tables.chain("second") == run.second.chain());
      CHECK(tables.block_count() == 501);
    }
  }

  TEST_CASE("a node frozen in mid-sync holds nobody up, and is followed again once it thaws") {
    if (!have_litecoind()) return;
    two_litecoinds run{20, {litecoind::whitelisted}};
    run.start(run.both());
    run.await_both();

    // Pausing lets the nodes get ahead, so that the freeze is sure to fall on open requests.
    rig::dovetail_json({"admin", "pause", "--db", run.database});
    run.first.mine(300);
    await_same_chain(run.first, run.second);
    const auto chain = run.first.chain();
    run.await("the headers", [&] {
      return std::ranges::all_of(run.node_status(),
                                 [](const json& node) { return node["tip_height"] == 320; });
    });
    const std::array processes{&run.first.process(), &run.second.process()};
    for (auto* process : processes) process->signal(SIGSTOP);
    rig::dovetail_json({"admin", "resume", "--db", run.database});
    std::size_t asked = 0;
    run.await("a request", [&] {
      asked = 1 - asked;
      return run.node_status()[asked]["pending_downloads"] > 0;
    });

    processes.at(1 - asked)->signal(SIGCONT);
    run.await_chain("first", chain);
    run.await_chain("second", chain);

    processes.at(asked)->signal(SIGCONT);
    run.split();
    run.first.mine(1);
    run.second.mine(2);
    run.await_both();
  }

  TEST_CASE_FIXTURE(scene, "a node in its own initial sync is explained, then followed") {
    if (!have_litecoind()) return;
    litecoind node{directory / "node", {litecoind::without_mweb}};
    // A tip this old makes the node consider itself behind.
    node.call("setmocktime", json::array({1'500'000'000}));
    node.mine(20);
    node.stop();
    node.start();
    REQUIRE(node.call("getblockchaininfo").at("initialblockdownload") == true);

    start({node.node_argument("young")});
    await_log({"young", "noban", "whitebind"});
    node.mine(1);
    await_chain("young", node.chain());
    await("advice on its mempool", [&] { return node_status()[0]["mempool_advice"] != ""; });
    CHECK_MESSAGE(node.call("getpeerinfo").at(0).at("id") == 0, "never disconnected");
  }

  TEST_CASE("chains and mempools equal those of two nodes that split, rewind and rejoin") {
    if (!have_litecoind()) return;
    two_litecoinds run{120, {litecoind::whitelisted, lists_mempool}};
    const auto early = pay(run.first, "bech32");
    REQUIRE(rig::wait_until([&] { return run.second.mempool().contains(early); }));
    run.start(run.both(), rig::with_settings(run.database, "[mempool]\nreconcile_seconds = 1"));
    run.await_both();
    CHECK(run.tables.mempool("second").contains(early));

    run.split();
    const auto cheap = pay(run.first, "legacy", 60);
    run.await_both();
    run.first.call("bumpfee", json::array({cheap.hex()}));
    run.await_both();
    CHECK(run.removals(cheap, "replaced") == 1);

    run.first.mine(2);
    run.second.mine(4);
    run.await_both();
    CHECK(run.removals(early, "mined") == 1);

    // The first node's two blocks lose, and the replacement returns to its mempool.
    run.rejoin();
    run.await_both();
    CHECK(run.tables.mempool("first").size() == 1);
    CHECK(run.tables.integer("SELECT count(*) FROM node_block_history") == 2);

    // With both branches invalid, the first node falls back to the fork and announces nothing.
    run.split();
    for (int branch = 0; branch < 2; ++branch) {
      run.first.call("invalidateblock", json::array({run.first.chain().at(121).hex()}));
      run.await_both();
    }
    CHECK(run.first.height() == 120);
    CHECK(run.tables.mempool("first").contains(early));
    CHECK(run.tables.block_count() == 121 + 2 + 4);
    run.interrupt();
    run.check_verifies();
  }
}

}  // namespace dovetail::test

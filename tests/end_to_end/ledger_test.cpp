#include "tests/end_to_end/scene.hpp"

namespace dovetail::test {
namespace {

/// Large enough for a pass to work on disk.
struct busy_scene : scene {
  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  simnode::block_id tip = chain.extend(simnode::genesis_id, 40, {.transactions = 1000});
  simnode::server node = serve(chain, tip);
  std::filesystem::path scratch = database.string() + "-ledger";

  nlohmann::json busiest() const {
    auto answer = rig::dovetail_json(
        {"address", "--script", to_hex(simnode::address_script(0)), "--db", database});
    answer.erase("tip_age_seconds");
    return answer;
  }
  rig::outcome settle() const {
    return rig::run(rig::run_command(database, {node.node_argument("a")}, {"--until-settled"}));
  }
};

}  // namespace

TEST_CASE_FIXTURE(busy_scene, "--until-settled builds the ledger, which changes no answer") {
  directory.write(scratch.filename(), "a file where the ledger wants a folder");
  const auto blocked = settle();
  CHECK(blocked.status == 1);
  CHECK(lines_with(blocked.err, {"the ledger is not built", scratch}) == 1);
  CHECK(node_status()[0]["settled_height"] == -1);
  const auto before = busiest();
  CHECK(before["transaction_count"] > 1000);

  remove(scratch);
  CHECK(settle().status == 0);
  CHECK(node_status()[0]["settled_height"] == 40);
  CHECK(!exists(scratch));
  CHECK(busiest() == before);
  check_verifies();
}

TEST_CASE_FIXTURE(busy_scene,
                  "at the disk's reserve, old blocks and the ledger wait and tips go on") {
  start({node.node_argument("a")}, rig::with_settings(database, "[disk]\nreserve_mb = 1000000"));
  await_log({"old blocks and the ledger wait", "reserve_mb"});
  tip = node.with([&](simnode::node& core) {
    core.set_tip(chain.extend(core.tip(), 1));
    return core.tip();
  });
  await("the tip", [&] { return tables.has_block(41, chain[tip].hash); });
  const auto status = rig::dovetail_json({"admin", "status", "--db", database});
  CHECK(status["disk"]["file_bytes"] > 0);
  CHECK(status["disk"]["free_bytes"] > 0);
  CHECK(status["disk"]["problem"] != "");
  interrupt();
  CHECK(tables.block_count() <= 13);
  CHECK(settle().status == 0);
  CHECK(node_status()[0]["settled_height"] == 41);
}

TEST_CASE_FIXTURE(busy_scene, "temporary files go where [disk] says, and verify leaves none") {
  const auto elsewhere = directory / "elsewhere";
  create_directory(elsewhere);
  directory.write(scratch.filename(), "in the way");
  const auto left_over = database.string() + "-verify-4711";
  std::filesystem::create_directory(left_over);
  const auto settings =
      rig::with_settings(database, fmt::format("[disk]\ntemporary = '{}'", elsewhere.string()));
  rig::sync(database, {node.node_argument("a")}, rig::joined(settings, {"--until-settled"}));
  CHECK(!std::filesystem::exists(left_over));
  const auto verify = rig::dovetail_command(rig::joined({"verify", "--db", database}, settings));
  CHECK(rig::run(verify).status == 0);
  CHECK(is_empty(elsewhere));
  remove(elsewhere);
  CHECK(lines_with(rig::run(verify).err, {elsewhere, "[disk]"}) == 1);
}

TEST_CASE_FIXTURE(busy_scene, "the ledger survives a kill, and follows the tip through a fork") {
  poll_interval = std::chrono::milliseconds{1};
  start({node.node_argument("a")});
  await("a pass",
        [&] { return exists(scratch) || tables.integer("SELECT count(*) FROM ledger_chunk") > 0; });
  indexer->stop(SIGKILL);

  start({node.node_argument("a")});
  await("the ledger", [&] { return node_status()[0]["settled_height"] == 40; });
  node.with([&](simnode::node& core) {
    core.set_tip(chain.extend(chain.tree()->ancestor(tip, 37), 5, {.transactions = 100}));
  });
  await("the fork", [&] { return node_status()[0]["settled_height"] == 42; });
  const auto shown = rig::run(rig::dovetail_command({"admin", "status", "--db", database}));
  CHECK(lines_with(shown.out, {"complete; ledger built to block 42"}) == 1);
  interrupt();
  check_verifies();
}

}  // namespace dovetail::test

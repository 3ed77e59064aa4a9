#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

/// A node in manual pruning mode, with RPC. Its files hold 100 blocks each.
struct pruning_world : watched_world {
  simnode::node* core = nullptr;
  nlohmann::json mode{{"pruned", true}, {"automatic_pruning", false}};
  nlohmann::json permissions{"noban", "mempool"};
  bool is_another_node = false;
  bool is_on_another_branch = false;
  std::vector<block_height> pruned_to;
  node_spec latest_spec;
  std::vector<std::string> methods;

  void prepare(int blocks, bool prune_behind = true) {
    core = &add_cash("a", cash_chain(blocks));
    core->acts = {.latency = 5ms, .pruned = true, .whitelisted = true};
    settings.nodes[0].rpc.emplace();
    settings.nodes[0].prune_behind = prune_behind;
    on_turn = [this, remember = on_turn](const trace_record& record) {
      remember(record);
      for (const auto& out : record.sent) {
        const auto* started = out.body.as<msg::start>();
        if (started != nullptr && record.actor == to::supervisor)
          latest_spec = started->nodes.at(0);
      }
    };
    on_rpc = [this](const nlohmann::json& call) {
      const nlohmann::json reply{{"result", answer(call["method"], call["params"])}};
      return msg::rpc_finished{.status = 200,
                               .body = {std::make_shared<const std::string>(reply.dump())}};
    };
  }

  nlohmann::json answer(const std::string& method, const nlohmann::json& given) {
    methods.push_back(method);
    if (method == "getpeerinfo") {
      const auto agent = is_another_node ? "/Dovetail/" : user_agent_for(latest_spec);
      return nlohmann::json::array({{{"subver", agent}, {"permissions", permissions}}});
    }
    if (method == "getblockhash") {
      const auto height = given[0].get<std::size_t>() + (is_on_another_branch ? 1 : 0);
      return cash[core->chain().at(height)].hash.hex();
    }
    if (method == "pruneblockchain") return prune(given[0]);
    nlohmann::json info = mode;
    info["pruneheight"] = core->acts.first_on_disk;
    info["size_on_disk"] = 200 * (std::ssize(core->chain()) - core->acts.first_on_disk);
    return info;
  }

  block_height prune(block_height height) {
    CHECK(progress(1).saved.missing_from({0, height}).empty());
    CHECK(height + 288 < std::ssize(core->chain()));
    pruned_to.push_back(height);
    core->acts.first_on_disk = std::max(core->acts.first_on_disk, (height + 1) / 100 * 100);
    return core->acts.first_on_disk - 1;
  }

  nlohmann::json pruning() const { return state_of(to::monitor)["nodes"][0]["prune_behind"]; }
  std::int64_t trials_under(block_height height) const {
    return std::ranges::count_if(requests(), [&](auto asked) { return asked.height < height; });
  }
};

}  // namespace

TEST_CASE_FIXTURE(pruning_world, "D5: a pruned node's reach is known after a few trials") {
  prepare(7'403, false);
  core->acts.first_on_disk = 6'200;
  std::int64_t trials_max = 1;
  SUBCASE("with RPC") {}
  SUBCASE("without") {
    settings.nodes[0].rpc.reset();
    trials_max = 14;
  }
  start();
  REQUIRE(run_until([&] { return progress(1).saved.count() > 400 && !gaps().empty(); }));
  CHECK(gaps() == one_gap(0, 6'199, gap_reason::pruned));
  CHECK(progress(1).saved.count() < 800);
  sync(1, 60s, 6'200);
  CHECK(trials_under(6'200) <= trials_max);
  CHECK(pruned_to.empty());
  CHECK(pruning().is_null());
}

TEST_CASE_FIXTURE(pruning_world, "D5: a node that is pruned during the sync is searched again") {
  prepare(3'000, false);
  core->acts.bytes_per_second = 50'000;
  start();
  await_saved(1, 500);
  core->acts.first_on_disk = 2'000;
  sync(1, 60s, 2'000);
  run_for(1s);
  CHECK(gaps().size() == 1);
  CHECK(gaps()[0]["last"] == 1'999);
}

TEST_CASE_FIXTURE(pruning_world, "P1, P3: an archive is converted oldest first, as it is saved") {
  prepare(3'000);
  core->acts.bytes_per_second = 50'000;
  start();
  await_saved(1, 1'500);
  CHECK(core->acts.first_on_disk >= 1'000);
  SUBCASE("undisturbed") {}
  SUBCASE("the process is killed") { start(); }
  SUBCASE("the actor fails") { send(to::node_pruner, msg::crash{}); }
  sync();
  run_for(5s);
  CHECK(pruned_to.back() == 3'000 - 288);
  CHECK(pruned_to.size() < 200);
  CHECK(pruning() == to_json(prune_status{2'712, 2'699, 200 * 301}));
  core->set_tip(cash.extend(core->tip(), 100));
  run_for(10s);
  CHECK(pruning()["pruned_height"] == 2'799);
}

TEST_CASE_FIXTURE(pruning_world, "P1: a new node is pruned behind its own first sync") {
  prepare(1);
  start();
  for (int round = 0; round < 6; ++round) {
    core->set_tip(cash.extend(core->tip(), 700));
    run_for(7s);
    CHECK(synced(1));
    CHECK(core->acts.first_on_disk > std::ssize(core->chain()) - 500);
  }
}

TEST_CASE_FIXTURE(pruning_world, "P2: the node's peers are checked once, just before each prune") {
  prepare(1'000);
  start_and_sync();
  run_for(5s);
  const auto calls_for_a_block = [&] {
    methods.clear();
    core->set_tip(cash.extend(core->tip(), 1));
    run_for(5s);
    return methods;
  };
  CHECK(calls_for_a_block() == std::vector<std::string>{"getpeerinfo", "getblockhash",
                                                        "pruneblockchain", "getblockchaininfo"});
  is_another_node = true;
  CHECK(std::ranges::count(calls_for_a_block(), "pruneblockchain") == 0);
}

TEST_CASE_FIXTURE(pruning_world, "P2: nothing is pruned unless all is well, and status says why") {
  prepare(1'000);
  std::string cause;
  SUBCASE("it keeps every block") { mode["pruned"] = false, cause = "prune=1"; }
  SUBCASE("it prunes by itself") { mode["automatic_pruning"] = true, cause = "by itself"; }
  SUBCASE("it lacks noban") { permissions = {"mempool"}, cause = "noban"; }
  SUBCASE("RPC is another node's") { is_another_node = true, cause = "the same node"; }
  SUBCASE("it is on another branch") { is_on_another_branch = true, cause = "not the store's"; }
  SUBCASE("old blocks are gone") { core->acts.first_on_disk = 100, cause = "deleted block 0"; }
  SUBCASE("a block is damaged") {
    settings.nodes[0].prune_behind = false;
    start_and_sync();
    store().connection().execute(
        "UPDATE block_piece SET data = zeroblob(length(data))"
        " WHERE id >> 20 = (SELECT first_transaction FROM block WHERE height = 5)");
    settings.nodes[0].prune_behind = true;
    cause = "dovetail verify";
  }
  start();
  run_for(100s);
  CHECK(pruned_to.empty());
  CHECK_MESSAGE(pruning()["problem"].get<std::string>().find(cause) != std::string::npos,
                pruning().dump());
  CHECK(log_lines_with("prune_behind") == 1);
}

TEST_CASE_FIXTURE(pruning_world, "P2: pruning waits under a block that the node withholds") {
  prepare(1'000, false);
  core->acts.pruned = false;
  core->acts.withheld = {400};
  settings.nodes[0].prune_behind = true;
  start();
  run_for(30s);
  CHECK(pruning()["checked_height"] == 399);
  CHECK(core->acts.first_on_disk <= 400);
}

}  // namespace dovetail::test

// Nodes in the states that people run them in.
#include <doctest/doctest.h>

#include "storage/core/database.hpp"
#include "tests/actors/watched_world.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("node states");

struct watched_nodes : watched_world {
  nlohmann::json status(node_id id = 1) const { return state_of(to::monitor)["nodes"][id - 1]; }
  std::int64_t rows_in(const std::string& table) {
    return store().connection().integer("SELECT count(*) FROM " + table).value();
  }
  std::int64_t dials() const { return state_of(to::connection(1))["dials"]; }
};

TEST_CASE_FIXTURE(watched_nodes,
                  "V1: a removed node loses its mempool, and is kept until forgotten") {
  const auto shared = cash_chain(20, {.transactions = 2});
  add_cash("stays", shared);
  auto& goes = add_cash("goes", cash.extend(shared, 3));
  goes.add_transactions(cash.loose_payments(goes.tip(), 2));
  start_and_sync(2);
  run_for(1s);
  REQUIRE(rows_in("node_transaction") == 2);
  CHECK(ask_admin({"node", "forget", "goes"})["exit_status"] == 2);

  SUBCASE("by the admin") { ask_admin({"node", "remove", "goes"}); }
  SUBCASE("from the configuration") {
    settings.nodes.pop_back();
    start();
  }
  run_for(1s);
  CHECK_FALSE(progress(2).followed);
  CHECK(rows_in("mempool_transaction") == 0);
  CHECK(rows_in("node_transaction_history") == 0);
  CHECK(rows_in("block") == 24);

  CHECK(ask_admin({"node", "forget", " goes "})["result"]["forgotten"] == "goes");
  run_for(1s);
  CHECK(rows_in("node") == 1);
  CHECK(rows_in("block") == 21);
  CHECK(ask_admin({"node", "forget", "goes"})["exit_status"] == 1);
}

TEST_CASE_FIXTURE(watched_nodes, "V3: a node whose tip is too old is behind, and complete") {
  const auto today = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  cash.set_clock({.height = 20, .time = today - std::int64_t{400} * 86'400});
  auto& node = add_cash("a", cash_chain(20));
  settings.nodes[0].network.max_tip_age_hours = 24;
  start_and_sync();
  run_for(1s);
  CHECK(status()["behind"] == true);
  CHECK(status()["following_tip"] == false);
  CHECK(status()["history_complete"] == true);
  CHECK(status()["tip_age_seconds"].get<std::int64_t>() / 86'400 == 400);

  cash.set_clock({.height = 21, .time = today});
  node.set_tip(cash.extend(node.tip(), 1));
  run_for(1s);
  CHECK(status()["behind"] == false);
  CHECK(status()["following_tip"] == true);
}

TEST_CASE_FIXTURE(watched_nodes,
                  "V3: a node over 6 blocks under another of its network is behind") {
  const auto tip = cash_chain(20);
  add_cash("lags", tip);
  auto& leads = add_cash("leads", cash.extend(tip, 6));
  add_lite("elsewhere", lite_chain(100));
  start();
  run_for(2s);
  CHECK(status()["behind"] == false);
  leads.set_tip(cash.extend(leads.tip(), 1));
  run_for(1s);
  CHECK(status()["behind"] == true);
  CHECK(status(2)["behind"] == false);

  leads.acts.frozen = true;
  run_for(1min);
  CHECK(status(2)["out_of_touch"] == true);
  CHECK(status()["behind"] == false);
}

TEST_CASE_FIXTURE(watched_nodes,
                  "V3: a silent link is out of touch, and redialled within a minute") {
  auto& node = add_cash("a", cash_chain(20));
  start_and_sync();
  run_for(5s);
  node.silence_links();
  node.set_tip(cash.extend(node.tip(), 3));
  CHECK(run_until([&] { return progress(1).condition.out_of_touch; }, 45s));
  CHECK(log_lines_with("has not answered for 30 s") == 1);
  sync(1, 10s);
  run_for(1s);
  CHECK(status()["out_of_touch"] == false);
  CHECK(status()["following_tip"] == true);
}

TEST_CASE_FIXTURE(watched_nodes, "a silent node is reported within seconds, until it is back") {
  auto& node = add_cash("a", cash_chain(20));
  start_and_sync();
  const auto silent = [&] { return status()["silent_seconds"] > 0; };
  CHECK_FALSE(run_until(silent, 20s));
  node.silence_links();
  CHECK(run_until(silent, 10s));
  CHECK(status()["out_of_touch"] == false);
  run_for(40s);
  CHECK_FALSE(silent());
}

TEST_CASE_FIXTURE(watched_nodes, "the rate is that of the traffic now") {
  add_cash("a", cash_chain(60, {.bytes = 10'000})).acts.bytes_per_second = 100'000;
  start();
  run_for(3s);
  CHECK(status()["bytes_per_second"] > 70'000);
  CHECK(status()["bytes_per_second"] < 130'000);
  sync();
  run_for(3s);
  CHECK(status()["bytes_per_second"] < 1'000);
}

TEST_CASE_FIXTURE(watched_nodes, "no time is left for blocks that cannot come") {
  auto& node = add_cash("a", cash_chain(1'000));
  node.acts = {.pruned = true, .first_on_disk = 713};
  start();
  await_saved(1, 288);
  run_for(15s);
  for (int block = 0; block < 3; ++block) {
    node.set_tip(cash.extend(node.tip(), 1));
    run_for(1s);
  }
  REQUIRE(status()["blocks_per_second"] > 0);
  CHECK(gaps() == one_gap(0, 712, gap_reason::pruned));
  CHECK(status()["seconds_left"].is_null());
}

TEST_CASE_FIXTURE(watched_nodes,
                  "V4: a node that falls far back keeps its links until it shows a rival") {
  auto& node = add_cash("a", cash_chain(1500));
  const auto old_tip = node.tip();
  node.acts.whitelisted = true;
  start_and_sync();
  node.start_reindex();
  run_for(10s);
  node.reindex_to(700);
  run_for(10s);
  const auto check_catching_up = [&] {
    CHECK(status()["catching_up"] == true);
    CHECK(status()["behind"] == true);
    CHECK(status()["following_tip"] == false);
    CHECK(progress(1).saved.count() == 1501);
  };
  check_catching_up();
  // A new process must not take the rest of the climb for a reorganisation.
  start();
  run_for(10s);
  check_catching_up();

  std::int64_t left_the_chain = 0;
  SUBCASE("it regains its tip") { node.reindex_to(1500); }
  SUBCASE("it shows a rival") {
    node.set_tip(cash.extend(cash.tree()->ancestor(old_tip, 700), 2));
    left_the_chain = 800;
  }
  run_for(10s);
  CHECK(synced(1));
  CHECK(status()["catching_up"] == false);
  CHECK(status()["following_tip"] == true);
  CHECK(rows_in("node_block_history") == left_the_chain);
  CHECK(log_lines_with("reorganised") == (left_the_chain > 0 ? 1 : 0));
}

TEST_CASE_FIXTURE(watched_nodes, "V6: a broadcast takes a second connection if it can") {
  auto& node = add_cash("a", cash_chain(20, {.transactions = 2}));
  simnode::session_id carrier = 2;
  SUBCASE("and it can") {}
  SUBCASE("or else the first") {
    node.acts.connections_max = 1;
    carrier = 1;
  }
  start_and_sync();
  const auto payment = cash.loose_payments(node.tip(), 1).at(0);
  CHECK(ask_admin({"broadcast", to_hex(payment.raw)})["result"]["verdict"] == "accepted");
  CHECK(node.log.received["tx"] == 1);
  CHECK(node.log.by_connection[carrier].received["tx"] == 1);
  CHECK(rows_in("node_transaction") == 1);
  CHECK(dials() == 1);
}

TEST_CASE_FIXTURE(watched_nodes,
                  "V6: a pruned node is asked under its window over the second connection") {
  auto& node = add_cash("a", cash_chain(1000));
  node.acts = {.pruned = true, .first_on_disk = 300};
  height_range lowest{300, 300};
  SUBCASE("it whitelists") { node.acts.whitelisted = true; }
  SUBCASE("it hangs up a few blocks under its window") { lowest = {710, 710}; }
  start();
  run_for(10min);
  const block_height first = progress(1).saved.ranges().at(0).first;
  CHECK(lowest.contains(first));
  CHECK(progress(1).saved.ranges() == std::vector<height_range>{{first, 1000}});
  CHECK(gaps() == one_gap(0, first - 1, gap_reason::pruned));
  CHECK(node.log.forbidden.size() == (node.acts.whitelisted ? 0 : 1));
  CHECK(dials() == 1);
}

TEST_CASE_FIXTURE(watched_nodes, "an assumeutxo node's history is fetched once it is validated") {
  auto& node = add_cash("a", cash_chain(400));
  SUBCASE("with permissions") { node.acts.whitelisted = true; }
  SUBCASE("without") {}
  node.acts.snapshot_height = 111;
  start();
  run_for(20min);
  CHECK(gaps()[0]["reason"] == "pruned");
  CHECK(dials() == 1);
  node.acts.snapshot_height = 0;
  sync(1, 11min);
  CHECK(dials() == 2);
  run_for(1s);
  CHECK(gaps().empty());
  const auto connections = node.log.connections;
  run_for(11min);
  CHECK(node.log.connections == connections);
}

TEST_CASE_FIXTURE(watched_nodes, "an upload target costs only the old blocks, until it ends") {
  cash.set_clock({.spacing = 90min});
  auto& node = add_cash("a", cash_chain(500, {.transactions = 1}));
  node.acts.upload = simnode::upload_target::no_old_blocks;
  start();
  run_for(30s);
  // A week is 112 of these blocks.
  CHECK(progress(1).saved.contains(500 - 111));
  CHECK(progress(1).saved.ranges().size() == 1);
  CHECK(gaps() == one_gap(0, progress(1).saved.ranges()[0].first - 1, gap_reason::upload_limit));
  CHECK(log_lines_with("maxuploadtarget") > 0);
  const auto hang_ups = node.log.forbidden.size();
  const auto dials_so_far = dials();

  node.set_tip(cash.extend(node.tip(), 1));
  node.add_transactions(cash.loose_payments(node.tip(), 2));
  run_for(25s);
  CHECK(status()["following_tip"] == true);
  CHECK(rows_in("node_transaction") == 2);
  CHECK(node.log.forbidden.size() == hang_ups);

  node.acts.upload = simnode::upload_target::open;
  sync(1, 20min);
  CHECK(dials() == dials_so_far);
}

TEST_CASE_FIXTURE(watched_nodes, "a wrong network is redialled minutes apart, and binds no name") {
  auto& node = add_cash("a", cash_chain(20));
  const network right =
      std::exchange(settings.nodes[0].network, simnode::network_named("ltc-regtest"));
  start();
  run_for(5min);
  CHECK(node.log.connections == 2);
  CHECK(log_lines_with("check that its network is ltc-regtest") > 0);
  settings.nodes[0].network = right;
  start_and_sync();
}

TEST_CASE("raising keep_blocks refills, beside a node that lags") {
  const scratch_directory folder;
  watched_nodes run;
  run.database = folder / "chain.db";
  const auto lagging = run.cash_chain(100);
  run.add_cash("ahead", run.cash.extend(lagging, 60));
  run.add_cash("lagging", lagging);
  for (const block_height kept : {20, 90}) {
    run.settings.scan.keep_blocks = kept;
    run.start();
    run.run_for(1min);
    CHECK(run.progress(1).saved.ranges() == std::vector<height_range>{{161 - kept, 160}});
    CHECK(run.progress(2).saved.ranges() == std::vector<height_range>{{101 - kept, 100}});
  }
  CHECK(run.requests().size() == 150);
}

TEST_CASE_FIXTURE(watched_nodes, "keep_blocks holds while blocks stream in") {
  settings.scan.keep_blocks = 20;
  commit_time = 30ms;
  auto& node = add_cash("a", cash_chain(30));
  start();
  std::int64_t most = 0;
  for (int i = 0; i < 200; ++i) {
    node.set_tip(cash.extend(node.tip(), 1));
    run_for(100ms);
    most = std::max(most, rows_in("block"));
  }
  CHECK(most >= 20);
  CHECK(most <= 24);
}

TEST_CASE("deleting for keep_blocks is announced, and a stop does not wait for it") {
  const scratch_directory folder;
  watched_nodes run;
  run.database = folder / "chain.db";
  run.add_cash("a", run.cash_chain(4000));
  run.start_and_sync();
  run.settings.scan.keep_blocks = 10;
  run.start();
  REQUIRE(run.run_until([&] { return run.log_lines_with("deleting older blocks") == 1; }));
  CHECK(run.rows_in("block") == 4001);
  run.send(to::supervisor, msg::stop{});
  run.run_for(1s);
  CHECK(run.verdict().has_value());
  CHECK(run.rows_in("block") > 1000);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

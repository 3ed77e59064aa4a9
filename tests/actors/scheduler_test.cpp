#include <set>

#include "messages/p2p/frame.hpp"
#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("scheduler");

duration time_alone(int blocks, duration block_interval) {
  watched_world alone;
  alone.add_cash("a", alone.cash_chain(blocks)).acts.block_interval = block_interval;
  return alone.start_and_sync();
}

TEST_CASE_FIXTURE(watched_world, "D1: nodes on one chain share it by their speed") {
  const auto tip = cash_chain(3000);
  add_cash("fast", tip).acts.block_interval = 1ms;
  add_cash("slower", tip).acts.block_interval = 4ms;
  add_cash("crawling", tip).acts.block_interval = 1500ms;
  CHECK(start_and_sync() < 3100ms);
  CHECK(requests(1).size() > 3 * requests(2).size());
  CHECK(requests(2).size() > 400);
  CHECK(requests(3).size() >= 1);
  CHECK(requests(3).size() <= 2);
}

TEST_CASE_FIXTURE(watched_world, "D1: a slow node on another network delays nothing, nor starves") {
  add_cash("fast", cash_chain(3000)).acts.block_interval = 1ms;
  add_lite("slow", lite_chain(5000)).acts.block_interval = 1s;
  CHECK(start_and_sync() <= time_alone(3000, 1ms) * 105 / 100);
  CHECK(progress(2).saved.count() >= 2);
}

TEST_CASE_FIXTURE(watched_world, "D2: a download left waiting counts against its node at once") {
  const auto tip = cash_chain(1000);
  auto& quick = add_cash("quick", tip);
  auto& steady = add_cash("steady", tip);
  quick.acts.block_interval = 1ms;
  steady.acts = {.latency = 30ms, .block_interval = 1ms};
  start_and_sync();
  run_for(1s);

  // The view is made by hand, so that both nodes are known to have each tip at the same moment.
  node_id expected = 1;
  SUBCASE("while it delivers, the quicker node gets each tip") {}
  SUBCASE("one that is 500 ms late, and not yet stalled, loses the next") {
    quick.acts.hang_after_blocks = std::ssize(quick.log.served);
    expected = 2;
  }
  auto view = sent<msg::chain_view>().back().body;
  for (const block_height height : {1001, 1002}) {
    const auto next = cash.extend(quick.tip(), 1);
    quick.rewind(next);
    for (auto& each : view.nodes) {
      each.tip = {height, cash[next].hash};
      each.tip_saved = false;
      each.shared_up_to = {height, height};
    }
    send(to::scheduler, view);
    run_for(5ms);
    REQUIRE(requests().back().height == height);
    CHECK(requests().back().node == (height == 1001 ? 1 : expected));
    run_for(500ms);
  }
  CHECK(log_lines_with("stalled") == 0);
}

TEST_CASE_FIXTURE(watched_world, "a scanner's batch that overtakes its chain view is not lost") {
  add_cash("a", cash_chain(10));
  start_and_sync();
  run_for(1s);
  auto view = sent<msg::chain_view>().back().body;
  const auto longer = cash.extend(node(1).tip(), 3);
  view.nodes[0].tip = {13, cash[longer].hash};
  view.nodes[0].shared_up_to = {13};
  const block_ref wanted{11, cash[cash.tree()->ancestor(longer, 11)].hash};

  records.clear();
  send(to::scheduler, msg::wanted_blocks{lane::tails, 1, view.nodes[0].branch, {999}, {wanted}});
  run_for(10ms);
  CHECK(requests().empty());
  send(to::scheduler, view);
  run_for(10ms);
  CHECK(std::ranges::count(requests(), 11, &seen_request::height) == 1);
}

TEST_CASE_FIXTURE(watched_world,
                  "D3: a stalled node gets nothing new, is probed, and is used again") {
  const auto tip = cash_chain(6000);
  add_cash("steady", tip).acts.block_interval = 4ms;
  auto& fickle = add_cash("fickle", tip);
  fickle.acts = {.block_interval = 4ms, .hang_after_blocks = 100};
  start();
  run_for(3s);
  const std::size_t before = requests(2).size();
  run_for(6s);
  CHECK(requests(2).size() == before);
  CHECK(sent<msg::probe_node>().size() == 2);
  CHECK(state_of(to::scheduler)["nodes"][1]["skipped_because"] == "stalled");
  CHECK(log_lines_with("stalled") == 1);
  fickle.acts.hang_after_blocks.reset();
  sync();
  CHECK(requests(2).size() > before + 1000);
}

TEST_CASE_FIXTURE(watched_world, "D4: a hung node's blocks are fetched from another") {
  const auto tip = cash_chain(3000);
  add_cash("good", tip).acts.block_interval = 1ms;
  add_cash("hangs", tip).acts = {.block_interval = 1ms, .hang_after_blocks = 500};
  CHECK(start_and_sync() <= time_alone(3000, 1ms) * 12 / 10 + 3s);
  CHECK(log_lines_with("asking other nodes") == 1);
  node(2).acts.hang_after_blocks.reset();
  run_for(2s);
  CHECK(buffer().held_bytes == 0);
  CHECK(synced(2));
}

TEST_CASE_FIXTURE(watched_world, "D4: a pong or a disconnect reassigns at once") {
  const auto tip = cash_chain(500);
  add_cash("good", tip).acts.latency = 20ms;
  auto& bad = add_cash("bad", tip);
  SUBCASE("pong") {
    for (block_height height = 0; height <= 500; height += 2) bad.acts.withheld.insert(height);
    start();
  }
  SUBCASE("disconnect") {
    bad.acts.hang_after_blocks = 20;
    start();
    run_for(200ms);
    set_reachable(2, false);
  }
  sync();
  CHECK(requests().size() > 501);
  CHECK(now() < 1s);
}

TEST_CASE_FIXTURE(watched_world, "D4: with no other node, five minutes end the connection") {
  auto& node = add_cash("hangs", cash_chain(20));
  node.acts.hang_after_blocks = 5;
  start();
  // Silence would end it sooner.
  const auto chatter = std::make_shared<const bytes>(
      p2p::encode_frame(node.chain_network().magic, "addr", bytes{0}));
  const auto run_with_chatter = [&](int seconds) {
    for (; seconds > 0; --seconds) {
      run_for(1s);
      const session_id session = sent<msg::node_connected>().back().body.session;
      send(to::connection(1),
           msg::socket_data{session, std::ssize(*chatter), {{chatter, chatter->data()}}});
    }
  };
  run_with_chatter(299);
  CHECK(node.log.connections == 1);
  run_with_chatter(10);
  CHECK(node.log.connections == 2);
}

TEST_CASE_FIXTURE(watched_world,
                  "D5: a pruned node is asked for its last 288 blocks, and once for one more") {
  const auto tip = cash_chain(1000);
  auto& node = add_cash("pruned", tip);
  std::size_t trials = 0;
  SUBCASE("by its service bits") {
    node.acts.pruned = true;
    node.acts.first_on_disk = 713;
    trials = 1;
  }
  SUBCASE("as declared, it is never asked for more") { settings.nodes[0].pruned = true; }
  start();
  run_for(30s);
  CHECK(progress(1).saved.ranges() == std::vector<height_range>{{713, 1000}});
  CHECK(gaps() == one_gap(0, 712, gap_reason::pruned));
  CHECK(log_lines_with("gap at blocks 0-712") == 1);
  add_cash("archive", tip);
  sync(1, 1s);
  CHECK(requests(1).size() == 288 + trials);
  CHECK(requests(2).size() == 713);
}

TEST_CASE_FIXTURE(watched_world,
                  "D6: a pushed block is saved, with or without its ancestors known") {
  auto& node = add_cash("a", cash_chain(20));
  start_and_sync();
  run_for(1s);
  const auto lines = log().size();
  for (const int depth : {1, 4}) {
    node.push_block(cash.extend(node.tip(), depth));
    sync(1, 1s);
    for (const auto& request : requests()) CHECK(request.height != node.height());
  }
  CHECK(log().size() == lines);
}

TEST_CASE_FIXTURE(watched_world,
                  "D7: a block is downloaded once, whichever nodes or networks have it") {
  const auto shared = cash_chain(300);
  add_cash("cash", cash.extend(shared, 20));
  SUBCASE("together") {
    add_node("core", cash.tree(), cash.extend(shared, 30), "btc-regtest");
    start();
  }
  SUBCASE("one after the other") {
    start_and_sync();
    add_node("core", cash.tree(), cash.extend(shared, 30), "btc-regtest");
  }
  sync(1);
  sync(2);
  CHECK(requests().size() == 351);
}

TEST_CASE_FIXTURE(watched_world, "D8: a pipeline holds about 250 ms of work, or one block") {
  add_cash("ten ms", cash_chain(600)).acts.block_interval = 10ms;
  add_lite("one s", lite_chain(600)).acts.block_interval = 1s;
  start();
  std::int64_t deepest = 0;
  for (int i = 0; i < 100; ++i) {
    run_for(37ms);
    const auto nodes = state_of(to::scheduler)["nodes"];
    deepest = std::max(deepest, nodes[0]["pending_downloads"].get<std::int64_t>());
    CHECK(nodes[1]["pending_downloads"] <= 1);
  }
  CHECK(deepest >= 18);
  CHECK(deepest <= 30);
}

TEST_CASE_FIXTURE(watched_world,
                  "D8: a tip overtakes the writer's queue, and no commit waits to fill") {
  commit_time = 200ms;
  auto& node = add_cash("a", cash_chain(3000));
  node.acts.block_interval = 1ms;
  start();
  await_saved(1, 500);
  records.clear();
  node.set_tip(cash.extend(node.tip(), 1));
  REQUIRE(run_until([&] { return progress(1).saved.contains(3001); }, 1s));
  run_for(1ms);
  const auto commits = sent<msg::committed>(to::store_writer);
  CHECK(commits.back().body.blocks == std::vector{cash[node.tip()].hash});

  sync();
  commit_time = 1ms;
  run_for(3s);
  node.set_tip(cash.extend(node.tip(), 1));
  CHECK(sync() < 10ms);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

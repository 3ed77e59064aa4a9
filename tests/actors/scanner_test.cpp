#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("scanners");

TEST_CASE_FIXTURE(watched_world, "S1: one token alternates, and only its holder scans") {
  settings.scan.chunk_blocks = 50;
  add_cash("a", cash_chain(600));
  start_and_sync();
  actor_id holder = to::heads_scanner;
  int passes = 0;
  for (const auto& record : records) {
    if (record.actor == to::supervisor) continue;
    int questions = 0;
    for (const auto& out : record.sent) {
      if (out.body.as<msg::find_missing>() != nullptr) {
        REQUIRE(record.actor == holder);
        REQUIRE(++questions == 1);
      }
      if (out.body.as<msg::chunk_token>() == nullptr) continue;
      REQUIRE(record.actor == holder);
      REQUIRE(out.to != holder);
      holder = out.to;
      ++passes;
    }
  }
  CHECK(passes > 12);
}

TEST_CASE_FIXTURE(watched_world,
                  "S1: a scanner's death brings a new epoch; the old token is void") {
  add_cash("a", cash_chain(10));
  start_and_sync();
  send(to::tails_scanner, msg::crash{});
  run_for(1s);
  records.clear();
  send(to::tails_scanner, msg::chunk_token{.epoch = {1}});
  run_for(2s);
  const auto tokens = sent<msg::chunk_token>();
  CHECK(tokens.size() > 2);
  for (const auto& token : tokens) CHECK(token.body.epoch.value == 2);
  CHECK(records[0].sent.empty());
}

TEST_CASE_FIXTURE(watched_world, "S2: a chunk is bounded, and a full queue stops the scan") {
  settings.scan.chunk_blocks = 40;
  settings.scan.recent_blocks = 5;
  add_cash("a", cash_chain(1000)).acts.hang_after_blocks = 1;
  start();
  run_for(1500ms);
  for (const auto& window : windows(to::tails_scanner)) CHECK(window.size() <= 40);
  std::size_t handed = 0;
  for (const auto& batch : sent<msg::wanted_blocks>(to::tails_scanner)) {
    handed += batch.body.blocks.size();
  }
  CHECK(handed == 80);
}

TEST_CASE_FIXTURE(watched_world,
                  "S2: blocks in flight, buffered or just saved are not asked twice") {
  commit_time = 300ms;
  add_cash("a", cash_chain(400)).acts.block_interval = 5ms;
  start_and_sync();
  std::size_t handed = 0;
  for (const auto& batch : sent<msg::wanted_blocks>()) handed += batch.body.blocks.size();
  CHECK(handed > 500);
  CHECK(requests().size() == 401);
}

TEST_CASE_FIXTURE(watched_world,
                  "S3: heads starts recent_blocks below a new tip, and then yields") {
  add_cash("a", cash_chain(1000));
  start_and_sync();
  run_for(5s);
  CHECK(windows(to::heads_scanner) == std::vector<height_range>{{713, 1000}});
}

TEST_CASE_FIXTURE(watched_world, "S3: heads resumes at its own range, not at a tip saved ahead") {
  auto& node = add_cash("a", cash_chain(100));
  start_and_sync();
  node.acts.hang_after_blocks = std::ssize(node.log.served) + 1;
  node.set_tip(cash.extend(node.tip(), 500));
  REQUIRE(run_until([&] { return progress(1).saved.contains(600); }));
  node.acts.hang_after_blocks.reset();
  records.clear();
  start_and_sync();
  CHECK(windows(to::heads_scanner).front() == height_range{101, 600});
}

TEST_CASE_FIXTURE(watched_world, "S4: tails starts at the floor, stays behind heads, and laps") {
  settings.scan.chunk_blocks = 100;
  add_cash("a", cash_chain(500));
  start_and_sync();
  run_for(20s);
  block_height heads = 0;
  int laps = 0;
  for (const auto& question : sent<msg::find_missing>()) {
    const height_range window = question.body.windows.at(0).heights;
    if (question.body.asker == lane::heads) {
      heads = window.last;
    } else {
      CHECK(window.last <= heads);
      laps += window.first == 0 ? 1 : 0;
    }
  }
  CHECK(windows(to::tails_scanner).front().first == 0);
  CHECK(laps > 5);
}

TEST_CASE_FIXTURE(watched_world,
                  "S5: over the same heights, the two scanners take the same steps") {
  settings.scan.chunk_blocks = 30;
  settings.scan.recent_blocks = 1000;
  add_cash("a", cash_chain(59));
  start_and_sync();
  const auto heads = windows(to::heads_scanner);
  auto tails = windows(to::tails_scanner);
  CHECK(tails.size() > heads.size());
  tails.resize(heads.size());
  CHECK(heads == std::vector<height_range>{{0, 29}, {30, 59}});
  CHECK(tails == heads);
}

TEST_CASE_FIXTURE(watched_world, "S6: the tip comes first, then recent blocks; tails has a share") {
  auto& node = add_cash("a", cash_chain(6000));
  node.acts.block_interval = 100us;
  commit_time = 20ms;
  start();
  REQUIRE(run_until([&] { return progress(1).saved.within({5713, 6000}).count() == 288; }));
  const auto early = requests();
  CHECK(early.front().height == 6000);
  CHECK(early.size() < 1200);
  const auto old_first = std::count_if(early.begin(), early.begin() + 100,
                                       [](const seen_request& r) { return r.height < 5713; });
  CHECK(old_first >= 10);
  CHECK(old_first <= 30);
  sync();
}

TEST_CASE_FIXTURE(watched_world, "S6: tails has a larger share while recent blocks are saved") {
  add_cash("a", cash_chain(1000));
  commit_time = 2s;
  start();
  std::size_t requested = 0;
  REQUIRE(run_until([&] {
    const bool unsaved = progress(1).saved.count() == 0;
    if (unsaved) requested = requests().size();
    return !unsaved;
  }));
  CHECK(requested == 288 + 256);
}

TEST_CASE_FIXTURE(watched_world,
                  "S7: after a restart, missing blocks are asked for before any pass") {
  settings.scan.chunk_blocks = 100;
  auto& node = add_cash("a", cash_chain(5000));
  start_and_sync();
  node.rewind(cash.extend(node.tip(), 50));
  node.acts.latency = 0ms;
  records.clear();
  start();
  REQUIRE(run_until([&] { return requests().size() >= 2; }));
  const instant asked = requests()[1].time;
  CHECK(requests()[1].height == 5001);
  CHECK(asked - records.front().time < 100ms);
  sync();
  CHECK(requests().size() == 50);
}

TEST_CASE_FIXTURE(watched_world, "S7: the token rests once a lap has found nothing new") {
  settings.scan.chunk_blocks = 10;
  add_cash("a", cash_chain(500));
  CHECK(start_and_sync() < 500ms);
  run_for(2s);
  records.clear();
  run_for(10s);
  CHECK(windows(to::tails_scanner).size() >= 15);
  CHECK(sent<msg::chunk_token>().size() <= 42);
}

TEST_CASE_FIXTURE(watched_world,
                  "S8: a withheld block stalls nothing, is reported once, and retried") {
  auto& node = add_cash("a", cash_chain(1000));
  node.acts.withheld = {400};
  start();
  await_saved(1, 1000);
  CHECK(now() < 1s);
  run_for(45s);
  CHECK(gaps() == one_gap(400, 400, gap_reason::withheld));
  CHECK(log_lines_with("gap at block 400") == 1);
  node.acts.withheld.clear();
  sync(1, 20s);
  run_for(1s);
  CHECK(gaps().empty());
}

TEST_CASE_FIXTURE(watched_world, "S8: a gap is tried at once when a node that has it appears") {
  const auto tip = cash_chain(100);
  add_cash("a", tip).acts.withheld = {40, 41};
  start();
  run_for(1s);
  add_cash("b", tip);
  sync(1, 1s);
  CHECK(requests(2).size() == 2);
}

TEST_CASE_FIXTURE(watched_world, "S9: newest-first walks down from heads to the floor") {
  settings.scan = {
      .chunk_blocks = 50, .recent_blocks = 10, .tails_order = config::scan_order::newest_first};
  add_cash("a", cash_chain(400));
  start_and_sync();
  std::vector<block_height> old;
  for (const auto& request : requests()) {
    if (request.height <= 390) old.push_back(request.height);
  }
  CHECK(old.size() == 391);
  CHECK(std::ranges::is_sorted(old, std::greater{}));
}

TEST_CASE_FIXTURE(watched_world,
                  "S10: a reorganisation moves cursors back to the fork, never forward") {
  settings.scan = {.chunk_blocks = 10, .recent_blocks = 5};
  auto& node = add_cash("a", cash_chain(300));
  node.acts.block_interval = 20ms;
  start();
  await_saved(1, 40);
  const block_height tails = windows(to::tails_scanner).back().first;
  records.clear();
  node.set_tip(cash.extend(cash.tree()->ancestor(node.tip(), 250), 60));
  sync();
  CHECK(windows(to::heads_scanner).front().first == 251);
  CHECK(windows(to::tails_scanner).front().first <= tails + 10);
}

TEST_CASE_FIXTURE(watched_world,
                  "S11: nothing below start_height is fetched; lowering it refills") {
  settings.scan.start_height = 450;
  add_cash("a", cash_chain(500));
  start();
  run_for(5s);
  CHECK(progress(1).saved.ranges() == std::vector<height_range>{{450, 500}});
  CHECK(requests().size() == 51);

  settings.scan.start_height = 0;
  start_and_sync();
  settings.scan.start_height = 490;
  start();
  run_for(5s);
  CHECK(synced(1));
}

TEST_CASE_FIXTURE(watched_world, "S11: keep_blocks deletes what falls below the floor, for good") {
  settings.scan.keep_blocks = 100;
  auto& node = add_cash("a", cash_chain(500));
  start();
  run_for(2s);
  node.set_tip(cash.extend(node.tip(), 30));
  run_for(20s);
  CHECK(progress(1).saved.ranges() == std::vector<height_range>{{431, 530}});
  CHECK(requests().size() == 130);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

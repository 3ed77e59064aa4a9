#include "actors/replay/replay.hpp"
#include "tests/actors/watched_world.hpp"
#include "tests/support/file_contents.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("traces");

/// Each sets a world up to the point where its recording begins.
const std::map<std::string, void (*)(watched_world&)> trace_scenarios{
    {"cold_start", [](watched_world& run) { run.add_cash("a", run.cash_chain(40)); }},
    {"restart_after_downtime",
     [](watched_world& run) {
       auto& node = run.add_cash("a", run.cash_chain(40));
       run.start_and_sync();
       node.rewind(run.cash.extend(node.tip(), 15));
     }},
    {"stalled_node",
     [](watched_world& run) {
       const auto tip = run.cash_chain(30);
       run.add_cash("good", tip).acts.latency = 5ms;
       run.add_cash("hangs", tip).acts.hang_after_blocks = 5;
     }},
    {"buffer_overflow",
     [](watched_world& run) {
       run.settings.buffer.target_bytes = 100'000;
       run.settings.scan.recent_blocks = 1;
       run.commit_time = 50ms;
       run.add_cash("a",
                    run.cash.extend(run.cash.extend(run.cash_chain(20), 6, {.bytes = 40'000}), 1));
     }},
    {"pruned_node",
     [](watched_world& run) {
       run.commit_time = 30ms;
       run.add_cash("a", run.cash_chain(300)).acts = {
           .latency = 10ms, .pruned = true, .first_on_disk = 13};
     }},
    {"unrequested_block", [](watched_world& run) { run.add_cash("pushes", run.cash_chain(10)); }}};

void record_scenario(const std::string& name, const trace::recording_options& options) {
  watched_world run;
  run.settings.scan.recent_blocks = 10;
  trace_scenarios.at(name)(run);
  trace::recorder recorder{options, plan_to_json(run.plan)};
  run.on_turn = [&](const trace_record& record) { recorder.add(record); };
  run.start();
  run.run_for(name == "stalled_node" ? 2500ms : 600ms);
  if (name != "unrequested_block") return;
  run.node(1).push_block(run.cash.extend(run.node(1).tip(), 2));
  run.run_for(100ms);
}

struct replayed {
  std::optional<replay_difference> difference;
  std::int64_t records = 0;
  std::string ending;
  nlohmann::json states;
};

replayed replay_text(const std::string& text, const std::function<void(run_plan&)>& change = {}) {
  std::istringstream stream{text};
  trace::reader source{stream};
  if (source.configuration().is_null()) return {.ending = source.ending()};
  run_plan plan = plan_from_json(source.configuration());
  if (change) change(plan);
  replay actors{plan};
  std::optional<replay_difference> difference;
  for (auto record = source.next(); record && !difference; record = source.next()) {
    difference = actors.step(*record);
  }
  return {difference, actors.records(), source.ending(), actors.states()};
}

std::string kept_trace(const std::string& name) {
  return contents_of("tests/traces/" + name + ".trace");
}

TEST_CASE("record the simulated traces" * doctest::skip()) {
  for (const auto& [name, set_up] : trace_scenarios) {
    record_scenario(name, {"tests/traces/" + name + ".trace"});
    CHECK_FALSE(replay_text(kept_trace(name)).difference.has_value());
  }
}

TEST_CASE("the kept traces replay identically, and show what they are named for") {
  const auto states_after = [](const std::string& name) {
    CAPTURE(name);
    const replayed result = replay_text(kept_trace(name));
    CHECK_MESSAGE(!result.difference, "if the change is meant, run tests/traces/record");
    CHECK(result.ending.empty());
    return result.states;
  };
  const auto first_node = [&](const std::string& name) {
    return states_after(name)["monitor"]["nodes"][0];
  };
  CHECK(first_node("cold_start")["blocks_saved"] == 41);
  CHECK(states_after("restart_after_downtime")["monitor"]["blocks_written"] == 15);
  CHECK(states_after("stalled_node")["scheduler"]["nodes"][1]["skipped_because"] == "stalled");
  CHECK(states_after("buffer_overflow")["block_buffer"]["blocks_dropped"] > 0);
  CHECK(first_node("pruned_node")["gaps"] == one_gap(0, 12, gap_reason::pruned));
  CHECK(first_node("unrequested_block")["blocks_saved"] == 13);
  CHECK(first_node("litecoind")["history_complete"] == true);
}

TEST_CASE("a record reads back as the fields that it was written with") {
  const scratch_directory directory;
  watched_world run;
  auto& node = run.add_cash("a", run.cash_chain(10, {.transactions = 2}));
  node.add_transactions(run.cash.loose_payments(node.tip(), 2));
  run.start();
  run.run_for(2s);
  {
    trace::recorder recorder{{.file = directory / "all", .bodies = true}, plan_to_json(run.plan)};
    for (const auto& record : run.records) recorder.add(record);
  }
  std::ifstream file{directory / "all", std::ios::binary};
  trace::reader source{file};
  for (const auto& written : run.records) {
    const auto read = source.next().value();
    REQUIRE(read.received.type == message_name(written.received.type()));
    if (written.actor.kind != actor_kind::node_connection) continue;
    REQUIRE(read.sent.size() == written.sent.size());
    for (std::size_t i = 0; i < read.sent.size(); ++i) {
      REQUIRE(read.sent[i].body.fields == message_to_json(written.sent[i].body));
    }
  }
}

TEST_CASE("fields are matched by name, whichever of them a trace or the program lacks") {
  const trace::stored_message stored{"set_paused", {{"since_removed", 7}, {"paused", true}}};
  CHECK(trace::to_message(stored).value().as<msg::set_paused>()->paused);
  CHECK(
      trace::to_message({"stop", {{"exit_status", 3}}}).value().as<msg::stop>()->problems.empty());
  CHECK_FALSE(trace::to_message({"since_removed", {}}).has_value());
  CHECK(trace::matches({to::monitor, {}, stored}, {to::monitor, {}, msg::set_paused{true}}));
  CHECK_FALSE(trace::matches({to::monitor, {}, stored}, {to::monitor, {}, msg::set_paused{false}}));
}

// The digests are of what the release that wrote these files shows of them.
TEST_CASE("traces of format 1 are read whole, with the fields that they had") {
  const auto digest_of = [](const std::string& name) {
    std::istringstream file{kept_trace("format1/" + name)};
    trace::reader source{file};
    std::string all;
    while (const auto record = source.next()) {
      all += record->received.type + record->received.fields.dump();
    }
    CHECK(source.ending().empty());
    return to_hex(sha256(as_byte_view(all)).data).substr(0, 16);
  };
  CHECK(digest_of("litecoind") == "cb30e63c08c17b90");
  CHECK(digest_of("unrequested_block") == "0903a4b03a939088");
}

TEST_CASE("traces of format 2 are read whole, though the actors and messages have changed") {
  for (const auto& [name, records] : {std::pair{"litecoind", 219}, {"unrequested_block", 266}}) {
    std::istringstream file{kept_trace(std::string{"format2/"} + name)};
    trace::reader source{file};
    int read = 0;
    while (source.next()) ++read;
    CHECK(read == records);
    CHECK(source.ending().empty());
  }
}

TEST_CASE("changed behaviour makes replay fail, at the actor that changed") {
  const auto culprit = [](const std::string& name, const std::function<void(run_plan&)>& change) {
    return replay_text(kept_trace(name), change).difference.value().actor;
  };
  CHECK(culprit("stalled_node", [](run_plan& p) { p.settings.download.stall = 1s; }) ==
        "scheduler");
  CHECK(culprit("buffer_overflow", [](run_plan& p) { p.settings.buffer.target_bytes *= 2; }) ==
        "block_buffer");
  CHECK(culprit("cold_start", [](run_plan& p) {
          p.settings.scan.tails_order = config::scan_order::newest_first;
        }) == "tails_scanner");
}

TEST_CASE("a cut or damaged trace replays to its last whole record") {
  const std::string whole = kept_trace("unrequested_block");
  const auto all = replay_text(whole).records;
  for (std::size_t at = 12; at < whole.size(); at += 997) {
    CAPTURE(at);
    std::string damaged = whole;
    damaged[at] = static_cast<char>(damaged[at] ^ 0x40);
    const replayed flipped = replay_text(damaged);
    const replayed cut = replay_text(whole.substr(0, at));
    REQUIRE_FALSE((flipped.difference || cut.difference));
    REQUIRE_FALSE(flipped.ending.empty());
    REQUIRE(flipped.records == cut.records);
    REQUIRE(cut.records < all);
  }
}

TEST_CASE("a newer format and a foreign file are refused, and no foreign file is overwritten") {
  std::string newer = kept_trace("cold_start");
  newer[8] = trace::format_version + 1;
  CHECK_THROWS_WITH(replay_text(newer), doctest::Contains("newer"));
  CHECK_THROWS_WITH(replay_text("SQLite format 3"), "not a Dovetail trace");
  const scratch_directory directory;
  const auto notes = directory.write("notes", "keep me");
  CHECK_THROWS(record_scenario("cold_start", {notes}));
  CHECK(contents_of(notes) == "keep me");
}

TEST_CASE("recording stops at its size limit, and keeps bodies only when asked") {
  const scratch_directory directory;
  record_scenario("buffer_overflow", {directory / "plain"});
  record_scenario("buffer_overflow", {.file = directory / "bodies", .bodies = true});
  record_scenario("buffer_overflow", {.file = directory / "limited", .bytes_max = 30'000});
  CHECK(file_size(directory / "plain") < 100'000);
  CHECK(file_size(directory / "bodies") > 240'000);
  CHECK_FALSE(replay_text(contents_of(directory / "bodies")).difference.has_value());
  CHECK(file_size(directory / "limited") <= 30'000);
  CHECK(replay_text(contents_of(directory / "limited")).ending ==
        "recording reached its size limit");
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

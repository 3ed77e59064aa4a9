#include <fmt/format.h>

#include "scene.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("admin and traces");

rig::outcome admin_of(const std::filesystem::path& database, const rig::arguments& words) {
  return rig::run(rig::dovetail_command(
      rig::joined(rig::joined({"admin"}, words), {"--db", database.string()})));
}

/// A busy machine may make an actor late; that is an answer too, but not the one under test.
nlohmann::json state_from(scene& run, const std::string& actor) {
  nlohmann::json state;
  run.await(actor, [&] {
    const auto result = admin_of(run.database, {"inspect", actor, "--json"});
    if (result.status == 0) state = nlohmann::json::parse(result.out).at("state");
    return !state.is_null();
  });
  return state;
}

TEST_CASE("admin steers a running process through a private socket, at any depth of path") {
  simnode::miner chain{"bch-regtest"};
  const auto tip = chain.extend(simnode::genesis_id, 400);
  auto pruned = serve(chain, tip, {.pruned = true, .first_on_disk = 113});
  auto archive = serve(chain, tip);
  scene run;
  const auto deep = run.directory / std::string(120, 'd');
  std::filesystem::create_directory(deep);
  run.database = deep / "chain.db";
  run.start({pruned.node_argument("pruned")});
  run.await_log({"gap at blocks 0-112"});

  using std::filesystem::perms;
  CHECK(std::filesystem::status(deep / "chain.db-admin").permissions() ==
        (perms::owner_read | perms::owner_write));
  const auto actors = admin_of(run.database, {"actors"}).out;
  for (const char* name : {"block_buffer", "scheduler", "heads_scanner", "tails_scanner",
                           "node_connection:pruned", "store_writer", "supervisor"}) {
    CHECK(lines_with(actors, {name}) == 1);
  }
  CHECK(state_from(run, "pruned")["connected"] == true);
  CHECK(state_from(run, "scheduler")["nodes"][0]["pruned"] == true);
  CHECK(state_from(run, "tails_scanner")["chains"][0]["skipping"] == "0-112");
  CHECK(lines_with(admin_of(run.database, {"inspect", "nobody"}).err, {"block_buffer"}) == 1);
  CHECK(admin_of(run.database, {"node", "add", "nonsense"}).status == 2);

  CHECK(admin_of(run.database, {"node", "add", archive.node_argument("archive")}).status == 0);
  run.await_log({"pruned: synced"});
  CHECK(admin_of(run.database, {"stop"}).status == 0);
  CHECK_FALSE(std::filesystem::exists(deep / "chain.db-admin"));
  CHECK(run.indexer->wait().status == 0);

  const auto status = admin_of(run.database, {"status"});
  CHECK(status.status == 0);
  CHECK(lines_with(status.err, {"no Dovetail is running"}) == 1);
  CHECK(lines_with(status.out, {"401 of 401 blocks saved"}) == 2);
  CHECK(admin_of(run.database, {"pause"}).status == 1);
}

TEST_CASE("a threaded run's trace is shown, filtered and replayed") {
  simnode::miner chain{"bch-regtest"};
  const auto tip = chain.extend(simnode::genesis_id, 500, {.transactions = 5});
  auto first = serve(chain, tip);
  auto second = serve(chain, tip);
  const scene run;
  const std::string file = run.directory / "run.trace";
  rig::sync(run.database, {first.node_argument("a"), second.node_argument("b")},
            {"--record", file, "--threads", "8"});
  const auto trace = [&](const std::string& verb, const rig::arguments& more = {}) {
    return rig::run(rig::dovetail_command(rig::joined({"trace", verb, file}, more)));
  };

  const auto replayed = trace("replay");
  CHECK(replayed.status == 0);
  CHECK(replayed.out.starts_with("identical"));
  CHECK(trace("replay").out == replayed.out);
  CHECK(lines_with(trace("replay", {"--until", "200"}).out, {"reserved bytes"}) >= 1);

  const auto connected = trace("show", {"--actor", "b", "--type", "node_connected"}).out;
  CHECK(lines_with(connected, {"node_connection:b -> chain_tracker"}) == 1);
  CHECK(lines_with(connected, {"->"}) == 1);
  CHECK(lines_with(trace("show", {"--block", "77"}).out, {"request_blocks"}) == 1);
  CHECK(trace("show", {"--from", "5000"}).out.empty());
  CHECK(trace("show", {"--mermaid", "--type", "chunk_token"}).out.starts_with("sequenceDiagram\n"));

  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 3);
  const auto cut = trace("replay");
  CHECK(cut.status == 0);
  CHECK(lines_with(cut.err, {"last whole record", "cut short"}) == 1);
}

TEST_CASE("record the litecoind trace" * doctest::skip()) {
  const scene run;
  rig::litecoind node{run.directory / "node"};
  node.mine(40);
  rig::sync(run.database, {node.node_argument("litecoind")},
            {"--record", "tests/traces/litecoind.trace"});
  CHECK(std::filesystem::file_size("tests/traces/litecoind.trace") < 200'000);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

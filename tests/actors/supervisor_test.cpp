#include "actors/runtime/runtime.hpp"
#include "config/load.hpp"
#include "tests/actors/watched_world.hpp"
#include "tests/support/scratch_directory.hpp"
#include "tools/simnode/server.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("supervision");

const std::vector<actor_id> mortals{to::chain_tracker, to::heads_scanner, to::tails_scanner,
                                    to::scheduler,     to::block_buffer,  to::mempool_tracker,
                                    to::monitor,       to::decoder(1),    to::store_writer,
                                    to::store_reader,  to::connection(1), to::admin};

TEST_CASE("each actor, killed in mid-sync, is restarted and the sync ends with nothing leaked") {
  for (const actor_id victim : mortals) {
    CAPTURE(actor_name(victim, {}));
    watched_world run;
    run.settings.scan.chunk_blocks = 50;
    run.add_cash("a", run.cash_chain(500)).acts.block_interval = 2ms;
    run.start();
    run.await_saved(1, 150);
    run.send(victim, msg::crash{});
    run.sync(1, 3s);
    run.run_for(1s);
    CHECK(run.buffer().held_bytes + run.buffer().reserved_bytes == 0);
    for (const auto actors = run.ask_admin({"actors"}); const auto& actor : actors.at("result")) {
      const bool killed = actor["name"] == actor_name(victim, {{.id = 1, .name = "a"}});
      CHECK(actor["answered"] == true);
      CHECK(actor["restarts"] == (killed ? 1 : 0));
      CHECK(actor["last_error"] == (killed ? "told to crash" : ""));
    }
  }
}

TEST_CASE("the same holds on CAF's threads, with a real socket and file") {
  const scratch_directory directory;
  simnode::miner chain{"bch-regtest"};
  simnode::server node{simnode::network_named("bch-regtest"),
                       chain.tree(),
                       chain.extend(simnode::genesis_id, 600),
                       {.block_interval = 2ms}};
  runtime_options options;
  options.plan.settings =
      config::load({.database = directory / "db", .nodes = {node.node_argument("a")}});
  options.plan.until_synced = true;
  runtime running{options};
  for (std::size_t i = 0; i < mortals.size(); ++i) {
    const auto served = [&] {
      return node.with([](auto& core) { return core.log.served.size(); });
    };
    for (int tries = 0; served() < 20 * (i + 1) && tries < 20'000; ++tries) {
      std::this_thread::sleep_for(2ms);
    }
    running.send(mortals[i], msg::crash{});
  }
  CHECK(running.wait().exit_status == 0);
  CHECK(storage::sync_reader{directory / "db"}.progress().at(0).saved.count() == 601);
  CHECK(node.with([](auto& core) { return core.log.connections; }) > 1);
}

TEST_CASE_FIXTURE(watched_world,
                  "restarts back off, and repeated failure ends the run with its cause") {
  add_cash("a", cash_chain(5));
  start_and_sync();
  std::vector<duration> waits;
  while (!verdict()) {
    send(to::scheduler, msg::crash{});
    const instant killed = now();
    run_for(1ms);
    if (run_until([&] { return logic(to::scheduler) != nullptr; })) waits.push_back(now() - killed);
  }
  REQUIRE(waits.size() == 5);
  CHECK(waits[4] > 15 * waits[0]);
  CHECK(verdict()->exit_status == 1);
  CHECK(verdict()->problems.at(0) == "scheduler failed 6 times within a minute: told to crash");
}

TEST_CASE_FIXTURE(watched_world, "admin shows an actor that does not answer as such, in time") {
  add_cash("a", cash_chain(5));
  start_and_sync();
  send(to::scheduler, msg::crash{});
  const instant asked = now();
  const auto answer = ask_admin({"inspect", " Scheduler"}).at("result");
  CHECK(now() - asked < 100ms);
  CHECK(answer["answered"] == false);
  CHECK(answer["state"].is_null());
}

TEST_CASE_FIXTURE(watched_world, "admin pauses, resumes, rescans and removes a node") {
  add_cash("a", cash_chain(300)).acts.block_interval = 10ms;
  start();
  await_saved(1, 20);
  ask_admin({"pause"});
  run_for(1s);
  const auto saved = progress(1).saved.count();
  run_for(5s);
  CHECK(progress(1).saved.count() == saved);
  ask_admin({"resume"});
  sync();
  run_for(1s);

  records.clear();
  ask_admin({"rescan"});
  run_for(100ms);
  CHECK(windows(to::heads_scanner).size() == 1);
  CHECK(ask_admin({"node", "add", "a:simulated:1:bch-regtest"}).contains("error"));
  CHECK(ask_admin({"node", "remove", "a"}).contains("result"));
  node(1).set_tip(cash.extend(node(1).tip(), 1));
  run_for(10s);
  CHECK(progress(1).saved.count() == 301);
  CHECK(ask_admin({"node", "add", "a:simulated:1:ltc-regtest"}).at("exit_status") == 2);
  CHECK(ask_admin({"node", "add", "a:simulated:1:bch-regtest"}).contains("result"));
  sync();
}

TEST_CASE_FIXTURE(watched_world, "a node is followed even if it greets before it is known") {
  auto& added = add_cash("a", cash_chain(20));
  start_and_sync();
  const auto spec = node_spec{1, "a", "simulated", 1, settings.nodes[0].network};
  send(to::chain_tracker, msg::node_removed{1});
  added.drop_peers();
  added.set_tip(cash.extend(added.tip(), 3));
  run_for(1s);
  REQUIRE_FALSE(synced(1));
  send(to::chain_tracker, msg::node_added{spec});
  sync(1, 10s);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

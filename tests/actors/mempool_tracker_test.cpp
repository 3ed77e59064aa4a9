#include "storage/core/database.hpp"
#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("mempools");

struct world_with_mempool : watched_world {
  world_with_mempool() { followed.add_transactions(cash.loose_payments(followed.tip(), 5)); }

  std::size_t stored() { return storage::sync_reader{store().connection()}.mempool(1).size(); }

  simnode::node& followed = add_cash("a", cash_chain(20, {.transactions = 5}));
};

TEST_CASE_FIXTURE(world_with_mempool, "a mempool is loaded, followed live, and seen to empty") {
  start();
  run_for(1s);
  CHECK(stored() == 5);
  followed.add_transactions(cash.loose_payments(followed.tip(), 2));
  run_for(100ms);
  CHECK(stored() == 7);
  followed.pool().clear();
  CHECK(run_until([&] { return stored() == 0; }, settings.mempool.reconcile + 50s));
}

TEST_CASE_FIXTURE(world_with_mempool,
                  "neither a slow relay timer nor a frozen node evicts anything") {
  followed.acts.relay_delay = 15s;
  start();
  run_for(61s);
  followed.acts.frozen = true;
  run_for(100s);
  CHECK(stored() == 5);
  for (const auto& write : sent<msg::write_mempool>()) CHECK(write.body.change.evicted.empty());
}

TEST_CASE_FIXTURE(world_with_mempool,
                  "mined transactions leave, and return after a reorganisation") {
  followed.acts.readmits_transactions = true;
  start_and_sync();
  const auto before = followed.tip();
  followed.set_tip(cash.extend_with(before, followed.pool().transactions()));
  run_for(1s);
  CHECK(stored() == 0);
  followed.set_tip(cash.extend(before, 2));
  run_for(1s);
  CHECK(stored() == 5);
}

TEST_CASE_FIXTURE(world_with_mempool,
                  "V6: without the bloom bit, a node is asked over a second connection") {
  followed.acts.bloom_service = false;
  const auto advice = [&] {
    return state_of(to::monitor)["nodes"][0]["mempool_advice"].get<std::string>();
  };
  SUBCASE("one that whitelists lists its mempool, and evictions are seen") {
    followed.acts.whitelisted = true;
    start();
    run_for(5s);
    CHECK(stored() == 5);
    CHECK(advice().empty());
    followed.pool().clear();
    CHECK(run_until([&] { return stored() == 0; }, settings.mempool.reconcile + 50s));
  }
  SUBCASE("one that hangs up is asked once") {
    start();
    run_for(10min);
    CHECK(followed.log.received["mempool"] == 1);
    CHECK(advice().find("cannot be listed") != std::string::npos);
    CHECK(log_lines_with("hung up when asked for its mempool") == 1);
  }
  SUBCASE("one that refuses a second connection is not asked") {
    followed.acts.connections_max = 1;
    start();
    run_for(10min);
    CHECK(followed.log.received["mempool"] == 0);
    CHECK(log_lines_with("refuses a second connection") == 1);
  }
  CHECK(followed.log.by_connection[1].received["mempool"] == 0);
  CHECK(state_of(to::connection(1))["dials"] == 1);
  CHECK(log_lines_with("As it is not local") == 1);
}

TEST_CASE_FIXTURE(world_with_mempool, "a node that stops during a listing is not blamed for it") {
  followed.acts = {.whitelisted = true, .bloom_service = false};
  settings.mempool.reconcile = 2s;
  start();
  run_for(5s);
  followed.acts.frozen = true;
  run_for(3s);
  set_reachable(1, false);
  run_for(1s);
  followed.acts.frozen = false;
  followed.add_transactions(cash.loose_payments(followed.tip(), 2));
  set_reachable(1, true);
  CHECK(run_until([&] { return stored() == followed.pool().size(); }, 10s));
}

TEST_CASE_FIXTURE(world_with_mempool,
                  "nothing is evicted until two listings, 20 s apart, lack it") {
  start();
  run_for(5s);
  followed.pool().evict(followed.pool().txids().back());
  followed.restart();
  run_for(20s);
  CHECK(stored() == 5);
  followed.load_mempool();
  run_for(3min);
  CHECK(stored() == 4);
  CHECK(store().connection().integer("SELECT count(*) FROM node_transaction_history") == 1);
}

TEST_CASE_FIXTURE(watched_world,
                  "a stream of transactions is committed in batches, between upkeep") {
  auto& node = add_cash("a", cash_chain(20, {.transactions = 50}));
  start_and_sync();
  run_for(1s);
  records.clear();
  const std::int64_t upkeep_before = state_of(to::store_writer)["upkeep_steps"];
  const instant began = now();
  for (const auto& payment : cash.loose_payments(node.tip(), 200)) {
    node.add_transactions({payment});
    run_for(5ms);
  }
  run_for(110ms);
  CHECK(storage::sync_reader{store().connection()}.mempool(1).size() == 200);
  const auto writes = sent<msg::write_mempool>();
  CHECK(writes.size() == 21);
  CHECK(writes.at(0).time - began < 20ms);
  CHECK(state_of(to::store_writer)["upkeep_steps"] >= upkeep_before + 10);
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

#include "actors/chain_tracker/header_tree.hpp"
#include "messages/chain/codec.hpp"
#include "storage/core/database.hpp"
#include "storage/read/headers.hpp"
#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("chains");

bool has_every_header(watched_world& run, node_id id) {
  query::reader source{run.store().connection()};
  try {
    const auto headers = query::headers_of(source, id, {0, INT32_MAX});
    return std::ranges::equal(headers, run.cash.tree()->branch(run.node(id).tip()), {},
                              &block_header::hash,
                              [&](simnode::block_id block) { return run.cash[block].hash; });
  } catch (const query::not_found&) {
    return false;
  }
}

TEST_CASE("the header tree agrees with walking from parent to parent") {
  simnode::random_source random{7};
  const auto hash_of = [](std::size_t number) {
    return sha256(as_byte_view(std::to_string(number)));
  };
  header_tree tree{hash_of(0)};
  std::vector<std::vector<header_tree::position>> chains{{0}};
  for (std::size_t i = 1; i < 1500; ++i) {
    const auto parent = random.percent(97) ? i - 1 : random.below(i);
    auto chain = chains[parent];
    chain.push_back(tree.add(chain.back(), hash_of(i)));
    chains.push_back(chain);
  }
  for (std::size_t i = 0; i < chains.size(); ++i) {
    const auto& a = chains[i];
    const auto& b = chains[random.below(chains.size())];
    const auto height = random.below(a.size());
    REQUIRE(tree.find(hash_of(i)) == a.back());
    REQUIRE(tree.ancestor(a.back(), static_cast<block_height>(height)) == a[height]);
    REQUIRE(tree.shared_up_to(a.back(), b.back()) ==
            std::ranges::mismatch(a, b).in1 - a.begin() - 1);
  }
}

TEST_CASE_FIXTURE(watched_world, "a node's view follows it through any reorganisation") {
  auto& node = add_cash("a", cash_chain(4500));
  start_and_sync();
  const auto at = [&](block_height height) { return cash.tree()->ancestor(node.tip(), height); };
  SUBCASE("to a shorter branch") { node.set_tip(cash.extend(at(4400), 3)); }
  SUBCASE("deeper than one answer of headers") { node.set_tip(cash.extend(at(10), 4600)); }
  SUBCASE("by a rewind that is never announced") { node.rewind(at(3500)); }
  SUBCASE("while Dovetail is stopped") {
    node.rewind(cash.extend(at(4000), 5));
    start();
  }
  sync(1, 10s);
  CHECK(progress(1).saved.count() == node.height() + 1);
  CHECK(log_lines_with("reorganised") == 1);
  CHECK(has_every_header(*this, 1));
}

TEST_CASE_FIXTURE(watched_world, "the headers of unsaved blocks are kept, or else fetched alone") {
  settings.scan.start_height = 4490;
  auto& node = add_cash("a", cash_chain(4500));
  start();
  sync(1, 60s, 4490);
  run_for(100ms);
  CHECK(has_every_header(*this, 1));

  // As a file of format 1 has it.
  store().connection().execute("DELETE FROM header_run; UPDATE node_chain SET whole_below = 1");
  REQUIRE_FALSE(has_every_header(*this, 1));
  const auto blocks_requested = requests().size();
  node.rewind(cash.extend(node.tip(), 1));
  start();
  SUBCASE("at once") {}
  SUBCASE("across a reconnection") {
    const auto asked = sent<msg::get_headers>().size();
    REQUIRE(run_until([&] { return sent<msg::get_headers>().size() > asked + 1; }));
    set_reachable(1, false);
    set_reachable(1, true);
  }
  run_for(5s);
  CHECK(has_every_header(*this, 1));
  CHECK(requests().size() <= blocks_requested + 2);
}

TEST_CASE_FIXTURE(watched_world, "a node that does not give old headers is asked once") {
  settings.scan.start_height = 40;
  auto& node = add_cash("a", cash_chain(50));
  const auto questions_for_genesis = [&] {
    return std::ranges::count_if(sent<msg::get_headers>(),
                                 [](const auto& each) { return each.body.only.has_value(); });
  };
  start();
  REQUIRE(run_until([&] { return questions_for_genesis() > 0; }));
  node.acts.syncing = simnode::initial_sync::ignores_getheaders;
  run_for(1s);
  node.acts.syncing = simnode::initial_sync::done;
  node.set_tip(cash.extend(node.tip(), 3));
  sync(1, 10s, 40);
  CHECK(questions_for_genesis() == 1);
  CHECK_FALSE(has_every_header(*this, 1));
}

TEST_CASE_FIXTURE(watched_world, "a second node's headers are not downloaded again") {
  const auto tip = cash_chain(6000);
  add_cash("a", tip);
  start_and_sync();
  add_cash("b", tip);
  sync(2);
  CHECK(node(2).log.received["getheaders"] == 1);
  CHECK(state_of(to::chain_tracker)["headers"] == 6001);
}

TEST_CASE_FIXTURE(watched_world,
                  "a node in its initial sync is waited for, and keeps its stored chain") {
  auto& node = add_cash("a", cash_chain(50));
  start_and_sync();
  SUBCASE("silent") { node.acts.syncing = simnode::initial_sync::ignores_getheaders; }
  SUBCASE("empty answers") { node.acts.syncing = simnode::initial_sync::answers_empty; }
  node.rewind(cash.extend(node.tip(), 10));
  start();
  run_for(20s);
  CHECK(progress(1).saved.count() == 51);
  CHECK(log_lines_with("noban permission") == 1);
  node.acts.syncing = simnode::initial_sync::done;
  sync(1, 3s);
}

TEST_CASE_FIXTURE(watched_world, "--until-synced says why it stops") {
  plan.until_synced = true;
  auto& node = add_cash("a", cash_chain(400));
  std::string expected;
  duration after = 30s;
  SUBCASE("synced") { after = 0s; }
  SUBCASE("pruned") {
    node.acts = {.pruned = true, .first_on_disk = 113};
    expected = "a: gap at blocks 0-112 (pruned";
    after = 0s;
  }
  SUBCASE("withheld") {
    node.acts.withheld = {7};
    expected = "a: gap at block 7 (withheld";
  }
  SUBCASE("unreachable") {
    set_reachable(1, false);
    expected = "a at simulated:1 is unreachable";
  }
  start();
  run_for(60s);
  REQUIRE(verdict().has_value());
  CHECK(now() >= after);
  CHECK(now() < after + 1s);
  CHECK(verdict()->exit_status == (expected.empty() ? 0 : 1));
  REQUIRE(verdict()->problems.size() == (expected.empty() ? 0 : 1));
  if (!expected.empty()) CHECK(verdict()->problems[0].starts_with(expected));
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

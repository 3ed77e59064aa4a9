// Nodes in the states that people run them in. One set of cases serves every node program.

#include <fmt/format.h>

#include <csignal>

#include "real_node_verdicts.hpp"
#include "tools/rig/relay.hpp"

namespace dovetail::test::real_nodes {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

constexpr const char* whitelisted = rig::real_node::whitelisted;
constexpr const char* without_bloom = "-peerbloomfilters=0";
constexpr const char* with_bloom = "-peerbloomfilters=1";
/// For cases in which the old blocks play no part.
constexpr std::string_view recent_only = "[scan]\nstart_height = 1090\n";

/// The node numbers its peers from 0, and Dovetail's first connection is the one that syncs.
bool first_peer_is_connected(const rig::real_node& node) {
  return std::ranges::any_of(node.call("getpeerinfo"),
                             [](const json& peer) { return peer["id"] == 0; });
}

int listings_asked(const rig::real_node& node) {
  return lines_with(node.log(), {"received: mempool"});
}

/// Waits until a new block and a new transaction have come through.
void check_flow(real_node_scene& run, rig::real_node& node) {
  node.mine(1);
  const auto tip = rig::hash_in(node.call("getbestblockhash"));
  run.await("a new tip", [&, height = node.height()] { return run.tables.has_block(height, tip); });
  const auto paid = run.pay(node);
  run.await("a new transaction", [&] { return run.tables.in_a_mempool(paid); });
}

void whitelist_alone_lists_the_mempool(real_node_scene& run) {
  auto& node = run.add_node({whitelisted, without_bloom});
  node.mine(1);
  const auto early = run.pay(node);
  run.follow({node.node_argument("real")},
             fmt::format("{}[mempool]\nreconcile_seconds = 2", recent_only));
  run.await("the earlier transaction", [&] { return run.tables.in_a_mempool(early); });
  run.await_status({{"mempool_advice", ""}});

  node.stop();
  node.start({"-persistmempool=0"});
  run.await("the eviction", [&] { return run.evictions() == 1; });
  CHECK(run.tables.mempool("real").empty());
}

void noban_alone_evicts_only_what_the_node_lacks(real_node_scene& run) {
  auto& node = run.add_node({"-whitelist=noban@127.0.0.1", without_bloom});
  node.mine(1);
  run.follow({node.node_argument("real")},
             fmt::format("{}[mempool]\nreconcile_seconds = 2", recent_only));
  run.await_newest("real", node, 12);
  const auto pending = run.pay(node);
  run.await("a payment", [&] { return run.tables.in_a_mempool(pending); });
  // The node comes back with the mempool that it had at the first stop.
  node.stop();
  const int before = listings_asked(node);
  node.start();
  run.await("a listing", [&] { return listings_asked(node) > before; });
  const auto lost = run.pay(node);
  run.await("another payment", [&] { return run.tables.in_a_mempool(lost); });
  node.process().stop(SIGKILL);
  node.start();

  run.await("the eviction", [&] { return run.evictions() > 0; });
  CHECK(node.mempool() == std::set{pending});
  CHECK(run.tables.mempool("real") == std::set{pending});
}

void a_refused_listing_is_remembered(real_node_scene& run) {
  auto& node = run.add_node({without_bloom});
  node.mine(1);
  run.follow({node.node_argument("real")},
             fmt::format("{}[mempool]\nreconcile_seconds = 1", recent_only));
  run.await_log({"real", "mempool", "whitebind"});
  std::this_thread::sleep_for(25s);
  check_flow(run, node);
  CHECK(listings_asked(node) == 1);
  CHECK(first_peer_is_connected(node));
  CHECK(run.node_status()[0]["mempool_advice"] != "");
}

void a_loading_mempool_evicts_nothing(real_node_scene& run) {
  auto& node = run.add_node({whitelisted, with_bloom});
  node.mine(1);
  for (int i = 0; i < 10; ++i) run.pay(node);
  run.follow({node.node_argument("real")}, recent_only);
  run.await("the mempool", [&] { return run.tables.mempool("real").size() == 10; });

  node.stop();
  const int before = listings_asked(node);
  node.start_and_hold();
  run.await("a listing", [&] { return listings_asked(node) > before; });
  REQUIRE(node.mempool().empty());
  node.release();
  // Past the time after which the short listing counts as over.
  std::this_thread::sleep_for(25s);
  run.await("a second listing", [&] { return listings_asked(node) > before + 1; });
  const auto later = run.pay(node);
  run.await("a later transaction", [&] { return run.tables.in_a_mempool(later); });
  CHECK(run.evictions() == 0);
  CHECK(run.tables.mempool("real") == node.mempool());
}

void an_upload_target_costs_only_old_blocks(real_node_scene& run) {
  // Less than a day of full blocks, which nodes keep in reserve, so it is reached from the start.
  auto& node = run.add_node({"-maxuploadtarget=1", with_bloom});
  node.mine(112);
  run.follow({node.node_argument("real")});
  run.await_newest("real", node, 112);
  run.await_status(
      {{"gaps",
        json::array({{{"first", 0}, {"last", old_chain::height}, {"reason", "upload_limit"}}})}});
  run.await_log({"real", "maxuploadtarget", "whitebind"});

  const auto hang_ups = [&] { return lines_with(node.log(), {"historical block serving limit"}); };
  const int settled = hang_ups();
  std::this_thread::sleep_for(25s);
  check_flow(run, node);
  CHECK(hang_ups() == settled);
}

/// Leaves the store 400 blocks behind a pruning node that has deleted none of them.
rig::real_node& miss_400_blocks(real_node_scene& run, const rig::arguments& flags) {
  auto& node = run.add_node(rig::joined({"-prune=1"}, flags));
  node.mine(1);
  run.follow({node.node_argument("real")}, recent_only);
  run.await_newest("real", node, 12);
  run.interrupt();
  node.mine(400);
  return node;
}

json pruned_gap() {
  return {{"gaps", json::array({{{"first", 1102}, {"last", 1213}, {"reason", "pruned"}}})}};
}

void a_whitelisting_pruned_node_gives_what_it_has(real_node_scene& run) {
  auto& node = miss_400_blocks(run, {whitelisted});
  run.follow({node.node_argument("real") + "-pruned"}, recent_only);
  run.await_status(pruned_gap());
  check_flow(run, node);
  run.await("the window", [&] { return run.tables.block_count() >= 12 + 288 + 1; });
  CHECK_MESSAGE(run.tables.block_count() == 12 + 288 + 1, "a node declared pruned is never asked");
  run.interrupt();

  run.follow({node.node_argument("real")}, recent_only);
  run.await_newest("real", node, 413);
  run.await_status({{"history_complete", true}, {"gaps", json::array()}});
}

void a_pruned_node_is_asked_once_and_the_sync_is_not_cut(real_node_scene& run) {
  auto& node = miss_400_blocks(run, {with_bloom});
  node.stop();
  node.start();
  run.follow({node.node_argument("real")}, recent_only);
  const auto hang_ups = [&] { return lines_with(node.log(), {"below NODE_NETWORK_LIMITED"}); };
  run.await("the question", [&] { return hang_ups() > 0; });
  run.await_log({"gap at blocks 1102-121", "pruned"});
  std::this_thread::sleep_for(20s);
  check_flow(run, node);
  CHECK(hang_ups() == 1);
  CHECK(first_peer_is_connected(node));
}

std::string on_network(const rig::real_node& node, std::string_view network) {
  return fmt::format("real:{}:{}", node.address(), network);
}

std::string_view with_another_magic(std::string_view network) {
  return network == "bch-regtest" ? "ltc-regtest" : "bch-regtest";
}

void a_wrong_network_binds_no_name(real_node_scene& run) {
  auto& node = run.add_node({whitelisted});
  // Bitcoin shares Litecoin's magic, and Bitcoin Cash's genesis block.
  const std::string_view alike = run.network() == "btc-regtest" ? "ltc-regtest" : "btc-regtest";
  for (const auto wrong : {with_another_magic(run.network()), alike}) {
    const auto failed = run.try_to_sync({on_network(node, wrong)});
    CHECK_MESSAGE(failed.status == 1, failed.err);
  }
  rig::sync(run.database, {node.node_argument("real")},
            rig::with_settings(run.database, recent_only));
  CHECK(run.tables.chain("real").back() == rig::hash_in(node.call("getbestblockhash")));
}

void a_wrong_magic_is_not_repeated(real_node_scene& run) {
  auto& node = run.add_node({whitelisted});
  node.mine(1);
  run.follow({node.node_argument("real")}, recent_only);
  run.await_newest("real", node, 12);

  scene mistaken;
  mistaken.start({on_network(node, with_another_magic(run.network()))});
  mistaken.await_log({"real", "network"});
  std::this_thread::sleep_for(25s);
  check_flow(run, node);
  const std::string log = node.log();
  CHECK(lines_with(log, {"MESSAGESTART"}) + lines_with(log, {"MessageStart"}) == 1);
}

void raising_keep_blocks_refills_beside_a_lagging_node(real_node_scene& run) {
  auto& ahead = run.add_node({whitelisted});
  auto& lagging = run.add_node({whitelisted});
  ahead.mine(60);
  const rig::arguments both{ahead.node_argument("ahead"), lagging.node_argument("lagging")};
  for (const int kept : {20, 200}) {
    run.follow(both, fmt::format("[scan]\nkeep_blocks = {}", kept));
    run.await_newest("ahead", ahead, kept);
    run.await_newest("lagging", lagging, kept);
    run.interrupt();
  }
  CHECK(run.tables.block_count() == 260);
  run.check_verifies();
}

void keep_blocks_holds_under_a_stream_of_large_blocks(real_node_scene& run) {
  constexpr std::int64_t block_bytes = 900'000;
  constexpr int kept = 20;
  rig::arguments flags{whitelisted, "-acceptnonstdtxn=1", "-blocksonly=1", "-whitelistrelay=0"};
  if (run.network() == "btc-regtest")
    flags = rig::joined(flags, {"-limitclustersize=1000", "-maxmempool=300"});
  auto& node = run.add_node(flags);
  node.mine(1);
  run.follow({node.node_argument("real")}, fmt::format("[scan]\nkeep_blocks = {}", kept));
  run.await_newest("real", node, kept);
  std::int64_t most = 0;
  for (int i = 0; i < 3 * kept; ++i) {
    run.pay(node, block_bytes);
    node.mine(1);
    most = std::max(most, run.tables.block_count());
  }
  run.await_newest("real", node, kept);
  CHECK(most <= kept * 3 / 2);
  run.interrupt();
  CHECK(std::filesystem::file_size(run.database) < 2 * kept * block_bytes);
}

void pruning_is_announced_and_survives_an_interrupt(real_node_scene& run) {
  auto& node = run.add_node({whitelisted});
  rig::sync(run.database, {node.node_argument("real")});
  constexpr std::string_view settings = "[scan]\nkeep_blocks = 10";
  run.start({node.node_argument("real")}, rig::with_settings(run.database, settings));
  run.await_log({"keep_blocks", "delet"});
  run.interrupt();
  run.check_verifies();
  run.follow({node.node_argument("real")}, settings);
  run.await("the deleting", [&] { return run.tables.block_count() == 10; });
}

void an_old_tip_is_behind(real_node_scene& run) {
  auto& node = run.add_node({whitelisted});
  REQUIRE(node.call("getblockchaininfo").at("initialblockdownload") == true);
  run.follow({node.node_argument("real")},
             fmt::format("{}[network.{}]\nmax_tip_age_hours = 24", recent_only, run.network()));
  run.await_status({{"behind", true}, {"following_tip", false}, {"history_complete", true}});
  CHECK(run.node_status()[0]["tip_age_seconds"] >
        std::chrono::seconds{std::chrono::days{399}}.count());
  CHECK(run.http_status("/health?require=history") == 503);

  node.mine(1);
  run.await_status({{"behind", false}, {"following_tip", true}});
  run.await("health", [&] { return run.http_status("/health?require=history") == 200; });
}

void a_reindex_is_catching_up(real_node_scene& run) {
  auto& node = run.add_node({whitelisted});
  node.mine(1);
  run.follow({node.node_argument("real")}, recent_only);
  run.await_newest("real", node, 12);

  node.stop();
  node.start_and_hold({"-reindex"});
  REQUIRE(node.height() == 0);
  run.await_status({{"catching_up", true}, {"behind", true}, {"following_tip", false}});
  run.await("ill health", [&] { return run.http_status("/health") == 503; });
  CHECK(run.tables.chain("real").size() == 12);

  node.release();
  run.await_status({{"catching_up", false}, {"behind", false}, {"following_tip", true}});
  check_flow(run, node);
  CHECK(run.tables.integer("SELECT count(*) FROM node_block_history") == 0);
  CHECK_MESSAGE(lines_with(run.indexer->err(), {"reorganised"}) == 0, run.indexer->err());
}

void a_silent_link_is_unhealthy_and_redialled(real_node_scene& run) {
  auto& node = run.add_node({whitelisted, with_bloom});
  node.mine(1);
  rig::relay link{node.port()};
  run.follow({fmt::format("real:127.0.0.1:{}:{}", link.port(), run.network())}, recent_only);
  run.await("health", [&] { return run.http_status("/health") == 200; });

  link.fall_silent();
  const int before = link.connections();
  node.mine(3);
  run.await("ill health", [&] { return run.http_status("/health") == 503; });
  run.await_status({{"out_of_touch", true}});
  run.await("a redial", [&] { return link.connections() > before; });
  link.recover();
  run.await_newest("real", node, 15);
  run.await_status({{"out_of_touch", false}, {"following_tip", true}});
}

struct node_case {
  const char* name;
  void (*play)(real_node_scene&);
};

#define NODE_CASE(function) \
  node_case { #function, function }

constexpr std::array cases{NODE_CASE(whitelist_alone_lists_the_mempool),
                           NODE_CASE(noban_alone_evicts_only_what_the_node_lacks),
                           NODE_CASE(a_refused_listing_is_remembered),
                           NODE_CASE(a_loading_mempool_evicts_nothing),
                           NODE_CASE(an_upload_target_costs_only_old_blocks),
                           NODE_CASE(a_whitelisting_pruned_node_gives_what_it_has),
                           NODE_CASE(a_pruned_node_is_asked_once_and_the_sync_is_not_cut),
                           NODE_CASE(a_wrong_network_binds_no_name),
                           NODE_CASE(a_wrong_magic_is_not_repeated),
                           NODE_CASE(raising_keep_blocks_refills_beside_a_lagging_node),
                           NODE_CASE(keep_blocks_holds_under_a_stream_of_large_blocks),
                           NODE_CASE(pruning_is_announced_and_survives_an_interrupt),
                           NODE_CASE(an_old_tip_is_behind),
                           NODE_CASE(a_reindex_is_catching_up),
                           NODE_CASE(a_silent_link_is_unhealthy_and_redialled),
                           NODE_CASE(verdicts_by_p2p),
                           NODE_CASE(verdicts_without_whitelisting),
                           NODE_CASE(verdicts_by_rpc_and_a_cookie_that_changes),
                           NODE_CASE(verdicts_outlast_a_wrong_password_and_show_no_secret),
                           NODE_CASE(money_is_not_burnt_by_p2p),
                           NODE_CASE(money_spreads_when_it_is_sent_again),
                           NODE_CASE(money_is_not_called_invalid_under_blocksonly),
                           NODE_CASE(money_is_priced_and_judged_on_a_full_mempool),
                           NODE_CASE(verdicts_and_a_real_double_spend_proof)};

#undef NODE_CASE

void play(const node_case& chosen, const old_chain& chain) {
  INFO("in the case ", std::string{chosen.name});
  try {
    real_node_scene run{chain};
    chosen.play(run);
  } catch (const doctest::detail::TestFailureException&) {
    // The assertion that threw has been reported.
  } catch (const std::exception& problem) {
    FAIL_CHECK(std::string{problem.what()});
  }
}

/// Most of a case is waiting, so they all run at once. DOVETAIL_NODE_CASE keeps only those whose
/// name contains it.
void play_all(rig::node_program program) {
  program.flags = rig::joined(program.flags, {"-disablewallet", "-par=1", "-maxsigcachesize=1"});
  const old_chain chain{std::move(program)};
  const char* only = std::getenv("DOVETAIL_NODE_CASE");
  std::vector<std::jthread> players;
  for (const node_case& each : cases) {
    if (only != nullptr && std::string_view{each.name}.find(only) == std::string_view::npos)
      continue;
    players.emplace_back([&each, &chain] { play(each, chain); });
  }
  CHECK_FALSE(players.empty());
}

}  // namespace

TEST_SUITE("real nodes") {
  TEST_CASE("nodes as people run them") {
    for (const rig::node_program& program : node_programs()) play_all(program);
  }
}

}  // namespace dovetail::test::real_nodes

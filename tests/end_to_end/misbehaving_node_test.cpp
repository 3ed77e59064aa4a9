#include "scene.hpp"

namespace dovetail::test {
namespace {

using simnode::fault;

/// A misbehaving node beside an honest one on another network, under a memory cap.
struct bad_neighbour : scene {
  static constexpr std::int64_t rss_bytes_max = 400'000'000;

  simnode::miner bad_chain{"bch-regtest"};
  simnode::miner good_chain{"ltc-regtest"};
  /// An odd number of transactions, so that repeating the last keeps the merkle root.
  simnode::block_id bad_tip = bad_chain.extend(simnode::genesis_id, 10, {.transactions = 4});
  simnode::block_id good_tip = good_chain.extend(simnode::genesis_id, 200, {.transactions = 4});
  simnode::server bad = serve(bad_chain, bad_tip);
  simnode::server good{simnode::network_named("ltc-regtest"), good_chain.tree(), good_tip};

  void meet(fault kind) {
    bad.with([&](simnode::node& core) { core.acts.misbehaves = kind; });
    // Thread stacks and the allocator's reserves count against the cap, but not as resident.
    const auto cap = rss_bytes_max * 3 + 32'000'000LL * std::thread::hardware_concurrency();
    start({bad.node_argument("liar"), good.node_argument("honest")}, {}, {.memory_bytes_max = cap});
  }

  void await_dropped() {
    await("the connection to be dropped", [&] {
      return bad.with([](const simnode::node& core) {
        return core.log.connections > static_cast<std::int64_t>(core.peer_count());
      });
    });
    await_log({"liar", bad.address()});
  }

  void check_neighbour_unharmed() {
    await_chain("honest", hashes_to(*good_chain.tree(), good_tip));
    good.with(
        [&](simnode::node& core) { core.set_tip(good_tip = good_chain.extend(good_tip, 1)); });
    await_chain("honest", hashes_to(*good_chain.tree(), good_tip));
    CHECK(good.with([](const simnode::node& core) { return core.log.connections; }) == 1);
    CHECK(indexer->peak_rss_bytes() < rss_bytes_max);
  }

  void check_recovery() {
    bad.with([](simnode::node& core) {
      core.acts.misbehaves = fault::none;
      core.drop_peers();
    });
    await_chain("liar", hashes_to(*bad_chain.tree(), bad_tip));
    CHECK(raw_block(bad_chain[bad_tip].hash) == to_hex(bad_chain[bad_tip].raw));
    interrupt();
    check_verifies();
  }
};

}  // namespace

TEST_SUITE("misbehaving nodes") {
  TEST_CASE_FIXTURE(bad_neighbour, "a spoiled block stores nothing and drops only its connection") {
    SUBCASE("bad checksum") { meet(fault::bad_checksum); }
    SUBCASE("bad merkle root") { meet(fault::bad_merkle_root); }
    SUBCASE("oversized length") { meet(fault::oversized_length); }
    SUBCASE("oversized count") { meet(fault::oversized_count); }
    SUBCASE("truncated message") { meet(fault::truncated_message); }
    SUBCASE("repeated transactions") { meet(fault::repeated_transactions); }
    SUBCASE("trickled message") { meet(fault::trickled_message); }
    await_dropped();
    check_neighbour_unharmed();
    CHECK(tables.block_count() == good_chain[good_tip].height + 1);
    check_recovery();
  }

  TEST_CASE_FIXTURE(bad_neighbour, "bad headers or magic drop only their connection") {
    SUBCASE("endless headers") { meet(fault::endless_headers); }
    SUBCASE("unconnected headers") { meet(fault::unconnected_headers); }
    SUBCASE("oversized count") { meet(fault::oversized_header_count); }
    SUBCASE("wrong magic") { meet(fault::wrong_magic); }
    await_dropped();
    check_neighbour_unharmed();
    check_recovery();
  }

  TEST_CASE_FIXTURE(bad_neighbour, "a flood of announcements is refused") {
    SUBCASE("transactions") { meet(fault::transaction_inv_flood); }
    SUBCASE("blocks") { meet(fault::block_inv_flood); }
    await_dropped();
    check_neighbour_unharmed();
    CHECK(tables.mempool("liar").empty());
    check_recovery();
  }
}

}  // namespace dovetail::test

// What the store remembers so that readers need not guess.
#include <doctest/doctest.h>
#include <sqlite3.h>

#include "fixtures.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/index/mempool_log.hpp"
#include "storage/read/reader/reader.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;
using namespace std::chrono_literals;

namespace {

struct marked_store {
  mempool_mark mark(node_id node) { return read_mempool_mark(store->connection(), node).value(); }
  std::vector<hash256> entered_since(node_id node, const mempool_mark& from) {
    const auto found = entered_between(store->connection(), node, from.entered, mark(node).entered);
    std::vector<hash256> txids;
    for (const mempool_newcomer& each : found.value()) txids.push_back(each.txid);
    return txids;
  }
  auto departed_since(node_id node, const mempool_mark& from) {
    return departed_between(store->connection(), node, from.departed, mark(node).departed);
  }
  /// Gives the node a whole chain whose tip has this age.
  void show_tip(node_id node, node_condition condition, std::chrono::hours age) {
    condition.tip_time = std::chrono::system_clock::to_time_t(noon - age);
    chain_change change = follow(node, grown({}, 3));
    change.heads_from = 0;
    store->commit({.chains = {change}, .conditions = {{node, condition}}}, noon);
  }
  bool is_syncing(node_id node) {
    const auto nodes = query::reader{file}.nodes();
    return std::ranges::find(nodes, node, &query::stored_node::id)->standing.is_syncing();
  }

  scratch_directory folder;
  std::filesystem::path file = folder / "marks.db";
  std::optional<writer> store{std::in_place, file, cramped_options()};
  node_id a = store->register_node("a", "net");
  node_id b = store->register_node("b", "net");
};

}  // namespace

TEST_CASE_FIXTURE(marked_store, "a node is in its first sync until it has had a recent tip") {
  CHECK(is_syncing(a));
  show_tip(a, {.max_tip_age_hours = 24}, 3 * 365 * 24h);
  CHECK(is_syncing(a));
  show_tip(a, {.max_tip_age_hours = 24}, 23h);
  CHECK(!is_syncing(a));

  store.reset();
  store.emplace(file);
  show_tip(a, {.max_tip_age_hours = 24, .out_of_touch = true}, 100h);
  CHECK(!is_syncing(a));
  show_tip(a, {.max_tip_age_hours = 24, .catching_up = true}, 1h);
  CHECK(is_syncing(a));

  store->forget_node("a");
  CHECK(is_syncing(store->register_node("a", "net")));
}

TEST_CASE_FIXTURE(marked_store, "with no limit on a tip's age, a node's whole chain is enough") {
  store->commit({.chains = {{a, -1, {grown({}, 1)[0].hash}}}}, noon);
  CHECK(is_syncing(a));
  show_tip(a, {}, 3 * 365 * 24h);
  CHECK(!is_syncing(a));
}

TEST_CASE("a node of format 2 has caught up if its last block was recent when it was saved") {
  for (const int days_late : {0, 400}) {
    const scratch_directory folder;
    const auto file = folder / "old.db";
    std::filesystem::copy_file("tests/stores/format2.store", file);
    database{file, SQLITE_OPEN_READWRITE}.execute(fmt::format(
        "UPDATE node_condition SET max_tip_age_hours = 24; UPDATE node_block SET accepted_at ="
        " strftime('%Y-%m-%dT%H:%M:%fZ', accepted_at, '+{} days')",
        days_late));
    query::reader source{file};
    CHECK(source.nodes().at(0).standing.first_sync == (days_late > 0));
    CHECK(!read_mempool_mark(source.connection(), 1));
    const writer migrated{file};
    CHECK(source.nodes().at(0).standing.first_sync == (days_late > 0));
    CHECK(read_mempool_mark(source.connection(), 1).has_value());
  }
}

TEST_CASE_FIXTURE(marked_store, "marks tell what entered and left, before and after a fold") {
  std::vector<hash256> txids;
  const mempool_mark start = mark(a);
  for (std::uint32_t number = 0; number < 21; ++number) {
    const transaction tx = payment({coin(number)});
    txids.push_back(tx.txid());
    const mempool_mark before = mark(a);
    store->commit({.mempools = {{a, {offer(tx)}}}}, noon);
    CHECK(entered_since(a, before) == std::vector{tx.txid()});
    CHECK(entered_since(a, start) == txids);
  }
  CHECK(entered_since(b, start).empty());

  const mempool_mark full = mark(b);
  store->commit({.mempools = {{b, {{txids[3], nullptr}}}, {a, {}, {txids[0]}}}}, noon);
  CHECK(entered_since(b, full) == std::vector{txids[3]});
  CHECK(entered_since(a, start).size() == 20);
  CHECK(departed_since(a, full) == std::vector{txids[0]});
  CHECK(departed_since(b, full) == std::vector<hash256>{});

  settle(*store, noon + 30 * 24h);
  CHECK(!departed_since(a, full));
  CHECK(departed_since(a, mark(a)).has_value());
  store->connection().execute("DELETE FROM mempool_log WHERE sequence = 1");
  CHECK(!entered_between(store->connection(), a, start.entered, mark(a).entered));
}

TEST_CASE_FIXTURE(marked_store, "emptying a mempool changes that node's mark") {
  store->commit({.mempools = {{a, {offer(payment({coin(1)}))}}}}, noon);
  store->commit({.followed = std::set{b}}, noon);
  CHECK(mark(a).clearings == 1);
  CHECK(mark(b).clearings == 0);
  store->forget_node("a");
  CHECK(!read_mempool_mark(store->connection(), a));
}

TEST_CASE_FIXTURE(marked_store, "a file that never had format 1 may lack no checksum") {
  show_tip(a, {}, 1h);
  for (std::uint32_t number = 0; number < 21; ++number)
    store->commit({.mempools = {{a, {offer(payment({coin(number)}))}}}}, noon);
  for (const char* loss : {"UPDATE mempool_transaction SET checksum = NULL",
                           "UPDATE mempool_entry SET checksum = NULL, hash_checksum = NULL",
                           ("UPDATE mempool_new_key SET checksum = NULL;"
                            "UPDATE mempool_key SET checksum = NULL"),
                           "UPDATE node_chain SET checksum = NULL",
                           "UPDATE header_page SET hashes = substr(hashes, 1, 96)"}) {
    CAPTURE(loss);
    CHECK(damage(store->connection()) == "");
    const write_transaction undone{store->connection()};
    store->connection().execute(loss);
    CHECK(damage(store->connection()) != "");
  }
}

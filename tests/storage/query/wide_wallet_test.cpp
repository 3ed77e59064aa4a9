// Many scripts that share one wide transaction must cost its width once, and not once each.

#include "config/networks.hpp"
#include "messages/chain/script.hpp"
#include "storage/electrum/script_history.hpp"
#include "storage/read/reader/work.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tests/storage/query/ledger_driver.hpp"

namespace dovetail::test {
namespace {

bytes wallet_script(std::uint32_t number) {
  bytes hash(16, 3);
  byte_writer{hash}.u32(number);
  return p2pkh_script(hash);
}

struct wide_wallet : query_fixture {
  static constexpr std::uint32_t width = 300;

  wide_wallet() {
    std::vector<transaction_output> outputs;
    for (std::uint32_t at = 0; at < width; ++at) outputs.push_back({10, wallet_script(at)});
    const transaction funds = coinbase(1, {{100'000, owner(1)}});
    fork = mine({funds});
    payout = spending({{funds.txid(), 0}}, outputs);
  }

  /// Pays each script in a transaction of its own, and returns one that spends them all.
  transaction sweep_of_singles(std::size_t coins_each = 1) {
    std::vector<transaction> singles;
    std::vector<outpoint> points;
    for (std::uint32_t at = 0; at < width; ++at) {
      singles.push_back(
          spending({{sha256(wallet_script(at)), 0}}, {coins_each, {10, wallet_script(at)}}));
      points.push_back({singles.back().txid(), 0});
    }
    mine(singles);
    return spending(points, {{1'000, owner(2)}});
  }

  /// Reads every script as Electrum does, each in a snapshot of its own.
  void check_all(std::int64_t entries, std::optional<block_height> unmined_height = {},
                 std::int64_t work_each = 25) {
    // The fixture never says that its node has caught up.
    const serving_terms terms{
        .node = 1, .net = *config::find_network("bch-regtest"), .allow_partial = true};
    const std::int64_t before = query::work_done();
    for (std::uint32_t at = 0; at < width; ++at) {
      served_chain chain{source, terms};
      electrum::script_history script{chain, sha256(wallet_script(at))};
      script.status(nullptr);
      REQUIRE(script.account().totals().transactions == entries);
      REQUIRE(script.unmined().size() == (unmined_height ? 1 : 0));
      for (const auto& entry : script.unmined()) {
        REQUIRE(entry.height == unmined_height);
        chain.sources().transparent_fee(entry.copy.view, entry.copy.id);
      }
    }
    CHECK(query::work_done() - before < work_each * width);
  }

  int fork = 0;
  transaction payout;
};

}  // namespace

TEST_CASE_FIXTURE(wide_wallet,
                  "scripts that one transaction pays are read in work linear in its width") {
  add_to_mempool(payout);
  check_all(1, 0);
  mine({payout});
  check_all(1);
}

TEST_CASE_FIXTURE(wide_wallet,
                  "scripts that one transaction sweeps are read in work linear in its width") {
  const transaction sweep = sweep_of_singles();
  add_to_mempool(sweep);
  check_all(2, 0);
  mine();
  check_all(2, 0, 8);
  mine({sweep});
  check_all(2);
}

TEST_CASE_FIXTURE(wide_wallet,
                  "a sweep of scripts that have accounts in the ledger is linear too") {
  constexpr std::int64_t coins_each = 70;
  const transaction sweep = sweep_of_singles(coins_each);
  for (int count = 0; count < 10; ++count) mine();
  ledger_driver{writer, {}, {}}.settle();
  {
    const query::reader::snapshot current{source};
    query::node_view view{source, query::choose_node(source, {})};
    const auto name = query::account_name::script(wallet_script(0));
    REQUIRE_FALSE(ledger::read_account(writer.connection(), query::ledger_outline{view}.settled,
                                       name.subject())
                      .parts.empty());
  }
  add_to_mempool(sweep);
  check_all(2, 0, 3 * coins_each);
}

TEST_CASE_FIXTURE(wide_wallet, "what is kept of a wide transaction follows the view") {
  std::vector<outpoint> points;
  for (std::uint32_t at = 0; at < width; ++at) points.push_back({payout.txid(), at});
  const transaction sweep = spending(points, {{1'000, owner(2)}});
  const auto sweep_has_unmined_parent = [&] {
    const query::reader::snapshot current{source};
    query::node_view view{source, query::choose_node(source, {})};
    return view.has_unmined_parent(view.find(sweep.txid()).value());
  };
  add_to_mempool(sweep);
  CHECK(sweep_has_unmined_parent());
  mine({payout});
  CHECK_FALSE(sweep_has_unmined_parent());
  follow(1, fork);
  add_to_mempool(payout);
  CHECK(sweep_has_unmined_parent());

  const auto id = query::locate_transaction(source, sweep.txid().hex(), {}).id;
  commit({.mempools = {{1, {}, {sweep.txid()}}}});
  const query::reader::snapshot current{source};
  CHECK_FALSE(source.load(id));
}

}  // namespace dovetail::test

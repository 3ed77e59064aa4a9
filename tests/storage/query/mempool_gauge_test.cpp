#include "storage/read/mempool_gauge.hpp"

#include <numeric>
#include <random>

#include "fixture.hpp"
#include "storage/read/reader/work.hpp"

namespace dovetail::test {
namespace {

using namespace std::chrono_literals;

struct gauge_fixture : query_fixture {
  static constexpr std::int64_t coin_value = 1'000'000;
  /// Of a transaction with one empty input and one P2PKH output.
  static constexpr std::int64_t plain_size = 85;

  const transaction funding =
      spending({{{{1}}, 0}}, std::vector<transaction_output>(2'000, {coin_value, owner(1)}));
  query::mempool_gauge gauge;

  gauge_fixture() : query_fixture{2} { follow(2, mine({funding})); }

  static transaction paying(const outpoint& coin, std::int64_t value) {
    return {.inputs = {{coin}}, .outputs = {{value, owner(2)}}};
  }
  mempool_transaction with_fee(std::uint32_t coin, std::int64_t fee) const {
    const transaction built = paying({funding_id_, coin}, coin_value - fee);
    return {built.txid(), std::make_shared<const bytes>(built.serialize())};
  }
  mempool_rates measure(std::chrono::seconds now = {}) {
    list(now);
    while (gauge.has_work()) step(now);
    return gauge.rates();
  }
  void list(std::chrono::seconds now) {
    gauge.take_listing(query::unmined_numbers(source, 1), now);
  }
  void step(std::chrono::seconds now) {
    gauge.take_prices(query::prices_of(source, gauge.next_to_price()), now);
  }

private:
  hash256 funding_id_ = funding.txid();
};

TEST_CASE_FIXTURE(
    gauge_fixture,
    "fee rates follow one node through arrivals, replacements, evictions and blocks") {
  std::mt19937 random{1};
  std::map<hash256, std::int64_t> fees;
  std::vector<mempool_transaction> offered;
  for (int round = 0; round < 40; ++round) {
    INFO("in round ", round);
    mempool_change change{.node = static_cast<node_id>(random() % 3 == 0 ? 2 : 1)};
    const auto held = source.mempool(change.node);
    if (!held.empty() && round % 3 == 0) change.evicted = {held[random() % held.size()]};
    // One that the other node may have had for long, and so has an old number.
    if (round % 3 == 1) change.added.push_back(offered[random() % offered.size()]);
    for (int i = 0; i < 40; ++i) {
      const auto fee = static_cast<std::int64_t>(random() % 3'000);
      change.added.push_back(offered.emplace_back(with_fee(random() % 2'000, fee)));
      fees[offered.back().txid] = fee;
    }
    commit({.mempools = {change}});
    if (round % 7 == 6) mine({transaction::copy_of(transaction_view{*offered.back().raw})});
    if (round % 2 == 0) upkeep();

    std::map<std::int64_t, std::vector<std::int64_t>, std::greater<>> by_rate;
    for (const hash256& txid : source.mempool(1))
      by_rate[bin_rate(fees.at(txid), plain_size)].push_back(fees.at(txid));
    std::vector<fee_bin> expected;
    for (const auto& [rate, paid] : by_rate) {
      const std::int64_t size = std::ssize(paid) * plain_size;
      expected.push_back(
          {rate, size, std::ssize(paid), std::reduce(paid.begin(), paid.end()), size});
    }
    const mempool_rates rates = measure();
    REQUIRE(rates.bins == expected);
    REQUIRE(rates.unpriced_transactions == 0);
  }
  CHECK(rows_of(source.connection(), "SELECT count(*) > 266 FROM mempool_entry").at(0) == "1");
}

TEST_CASE_FIXTURE(gauge_fixture, "fee rates are looked up in steps, newest first, and once") {
  mempool_change change{.node = 1};
  for (std::uint32_t coin = 0; coin < 1'200; ++coin)
    change.added.push_back(with_fee(coin, coin < 700 ? 85 : 170));
  commit({.mempools = {change}});
  list({});
  step({});
  CHECK(gauge.rates().bins ==
        std::vector<fee_bin>{{2'000, 500 * plain_size, 500, 500 * 170, 500 * plain_size}});
  CHECK(gauge.rates().unpriced_transactions == 700);
  CHECK(measure().unpriced_transactions == 0);
  const std::int64_t before = query::work_done();
  CHECK(measure(1h).bins.size() == 2);
  CHECK(query::work_done() == before);
}

TEST_CASE_FIXTURE(gauge_fixture,
                  "a fee is unknown until the parent comes, and a witness counts for a quarter") {
  const transaction parent = paying({funding.txid(), 0}, coin_value - 85);
  transaction child = paying({parent.txid(), 0}, coin_value - 85 - 1'110);
  child.inputs[0].witness = {bytes(100, 1)};
  add_to_mempool(child);
  for (const auto now : {0s, 1s}) {
    CHECK(measure(now).bins.empty());
    CHECK(gauge.rates().unpriced_transactions == 1);
    CHECK(gauge.rates().unpriced_vbytes == 111);
  }
  add_to_mempool(parent);
  CHECK(measure(4s).unpriced_transactions == 1);
  CHECK(measure(5s).bins ==
        std::vector<fee_bin>{{10'000, 111, 1, 1'110, 189}, {1'000, 85, 1, 85, 85}});
  CHECK(gauge.rates().unpriced_vbytes == 0);
}

}  // namespace
}  // namespace dovetail::test

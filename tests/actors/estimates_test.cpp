#include "actors/fees/estimates.hpp"

#include "config/networks.hpp"
#include "tests/actors/paying_world.hpp"

namespace dovetail::test {
namespace {

TEST_CASE("an estimate outbids the backlog at a depth that grows with the target") {
  using enum msg::fee_mode;
  // Half a block at each rate.
  mempool_rates rates{
      {{50'000, 500'000, 1}, {20'000, 500'000, 1}, {5'000, 500'000, 1}, {500, 500'000, 1}}};
  const auto estimate = [&](const char* name, std::int32_t blocks, msg::fee_mode mode = unset) {
    return backlog_estimate(rates, block_capacity(*config::find_network(name)), blocks, mode)
        .value_or(-1);
  };
  CHECK(estimate("btc-mainnet", 1) == 20'200);
  CHECK(estimate("btc-mainnet", 1, economical) == 20'200);
  CHECK(estimate("btc-mainnet", 1, conservative) == 50'500);
  CHECK(estimate("ltc-mainnet", 2) == 5'050);
  CHECK(estimate("btc-mainnet", 6) == 510);
  CHECK(estimate("btc-mainnet", 25) == 0);
  CHECK(estimate("bch-mainnet", 1) == 0);
  CHECK(estimate("bch-chipnet", 1, conservative) == 20'200);

  rates.unpriced_transactions = 8'000;
  CHECK(estimate("btc-mainnet", 1) == 50'500);
  rates.unpriced_vbytes = 2'000'001;
  CHECK(estimate("btc-mainnet", 1) == -1);
  CHECK(estimate("bch-mainnet", 1) == 0);
}

TEST_CASE_FIXTURE(paying_world,
                  "without RPC, admin fee goes by the filter and the stored mempool") {
  prepare(kind::lite);
  begin();
  const auto fees = [&] { return ask_admin({"fee", "a"}).at("result"); };
  CHECK(fees() == nlohmann::json{{"estimate", 1'000}, {"minimum", 1'000}});

  // 100,000 bytes each, at 1 to 15 satoshis a byte. Two blocks reach into the eleventh.
  for (block_height rate = 1; rate <= 15; ++rate)
    core->add_transaction(large_payment(rate, rate * 1'000));
  run_for(3s);
  CHECK(fees() == nlohmann::json{{"estimate", 5'050}, {"minimum", 1'000}});

  send(to::fees, msg::relay_terms{1, 9'170'997});
  CHECK(fees()["minimum"].is_null());
}

TEST_CASE("an estimate would have got into enough of the latest blocks") {
  using enum msg::fee_mode;
  const std::vector<std::int64_t> taken{60'000, 10'000, 50'000, 20'000, 40'000, 30'000, 5'000};
  CHECK(history_estimate(taken, 1, conservative) == 60'600);
  CHECK(history_estimate(taken, 1, unset) == 30'300);
  CHECK(history_estimate(taken, 2, unset) == 20'200);
  CHECK(history_estimate(taken, 6, unset) == 10'100);
  CHECK(history_estimate(taken, 7, unset) == 5'050);
  CHECK(history_estimate(taken, 8, unset) == 0);
  CHECK(history_estimate(std::vector<std::int64_t>(12, 9'000), 144, unset) == 0);
}

TEST_CASE_FIXTURE(paying_world, "without RPC, an estimate heeds what recent full blocks took") {
  prepare(kind::cash);
  settings.nodes[0].network.max_block_bytes = 200'500;
  const auto mine = [&](const std::vector<simnode::raw_transaction>& transactions) {
    core->set_tip(cash.extend_with(core->tip(), transactions));
  };
  for (block_height height = 1; height <= 12; height += 2)
    mine({large_payment(height, 80'000), large_payment(height + 1, 20'000)});
  begin();
  const auto estimate = [&] { return ask_admin({"fee", "a"}).at("result").at("estimate"); };
  CHECK(estimate() == 20'200);
  for (block_height height = 13; height <= 14; ++height) mine({large_payment(height, 80'000)});
  run_for(3s);
  CHECK(estimate() == 1'000);
}

TEST_CASE("no rounding of a fee filter leaves the minimum under what the node takes") {
  for (double step = 50; step < 9e6; step *= 1.1) {
    if (step > 100) CHECK(minimum_by_filter(static_cast<std::int64_t>(step)) >= step * 1.1);
  }
}

}  // namespace
}  // namespace dovetail::test

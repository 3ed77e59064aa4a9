#include "actors/fees/backlog_estimate.hpp"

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
    return backlog_estimate(rates, block_capacity(*config::find_network(name)), blocks, mode, 1'000)
        .value_or(-1);
  };
  CHECK(estimate("btc-mainnet", 1) == 20'200);
  CHECK(estimate("btc-mainnet", 1, economical) == 20'200);
  CHECK(estimate("btc-mainnet", 1, conservative) == 50'500);
  CHECK(estimate("ltc-mainnet", 2) == 5'050);
  CHECK(estimate("btc-mainnet", 6) == 1'000);
  CHECK(estimate("btc-mainnet", 25) == 1'000);
  CHECK(estimate("bch-mainnet", 1) == 1'000);
  CHECK(estimate("bch-chipnet", 1, conservative) == 20'200);

  rates.unpriced_transactions = 8'000;
  CHECK(estimate("btc-mainnet", 1) == 50'500);
  rates.unpriced_vbytes = 2'000'001;
  CHECK(estimate("btc-mainnet", 1) == -1);
  CHECK(estimate("bch-mainnet", 1) == 1'000);
}

TEST_CASE_FIXTURE(paying_world,
                  "without RPC, admin fee goes by the filter and the stored mempool") {
  prepare(kind::lite);
  begin();
  const auto fees = [&] { return ask_admin({"fee", "a"}).at("result"); };
  CHECK(fees() == nlohmann::json{{"estimate", 1'000}, {"minimum", 1'000}});

  // 100,000 bytes each, at 1 to 15 satoshis a byte. Two blocks reach into the eleventh.
  for (block_height rate = 1; rate <= 15; ++rate) {
    transaction large = payment(rate, rate * 100'000);
    large.inputs[0].unlocking_bytecode.resize(99'911);
    REQUIRE(large.serialize().size() == 100'000);
    core->add_transaction(large);
  }
  run_for(3s);
  CHECK(fees() == nlohmann::json{{"estimate", 5'050}, {"minimum", 1'000}});

  send(to::broadcaster, msg::fee_filter_received{1, 9'170'997});
  CHECK(fees()["minimum"].is_null());
}

}  // namespace
}  // namespace dovetail::test

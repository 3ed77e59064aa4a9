#include <cmath>

#include "tests/actors/watched_world.hpp"

namespace dovetail::test {
namespace {

struct growing_world : watched_world {
  static constexpr int blocks = 3'000;

  /// `shape` rises from 0 to 1 along the chain.
  void follow_chain(const std::function<double(double)>& shape) {
    simnode::block_id tip = simnode::genesis_id;
    for (int height = 1; height <= blocks; ++height) {
      const auto padding = static_cast<std::size_t>(4'000 * shape(1.0 * height / blocks));
      transaction coinbase{.inputs = {{outpoint::null(), {}}}, .outputs = {{0, bytes(padding)}}};
      coinbase.locktime = static_cast<std::uint32_t>(height);
      tip = cash.extend_exactly(tip, std::array{simnode::raw_transaction{coinbase}});
    }
    add_cash("a", tip).acts.bytes_per_second = 100'000;
    start();
  }
  nlohmann::json seconds_left() const { return state_of(to::monitor)["nodes"][0]["seconds_left"]; }
};

}  // namespace

TEST_CASE_FIXTURE(growing_world, "the time left is within a half of the truth as blocks grow") {
  SUBCASE("evenly") {
    follow_chain([](double way) { return way; });
  }
  SUBCASE("ever faster") {
    follow_chain([](double way) { return way * way * way; });
  }
  SUBCASE("late, and then level") {
    follow_chain([](double way) { return std::clamp(2.5 * way - 0.4, 0.0, 1.0); });
  }
  SUBCASE("not at all") {
    follow_chain([](double) { return 0.5; });
  }
  await_saved(1, 288 + blocks / 4);
  std::vector<std::pair<instant, double>> guesses;
  for (; !synced(1); run_for(1s)) {
    if (seconds_left().is_number()) guesses.emplace_back(now(), seconds_left());
  }
  REQUIRE(guesses.size() > 15);
  for (const auto& [when, guess] : guesses) {
    const double truth = in_seconds(now() - when);
    CHECK_MESSAGE(std::abs(guess - truth) <= std::max(truth / 2, 2.0), guess, " for ", truth);
  }
}

TEST_CASE_FIXTURE(growing_world, "there is no time left while nothing comes, and it never climbs") {
  follow_chain([](double) { return 0.5; });
  await_saved(1, 1'000);
  const std::int64_t before = seconds_left();
  SUBCASE("paused") { ask_admin({"pause"}); }
  SUBCASE("cut off") { set_reachable(1, false); }
  for (int step = 0; step < 8; ++step) {
    run_for(500ms);
    CHECK((seconds_left().is_null() || seconds_left() <= before + 1));
  }
  CHECK(seconds_left().is_null());
  set_reachable(1, true);
  ask_admin({"resume"});
  await_saved(1, 1'300);
  CHECK(seconds_left() < before);
}

}  // namespace dovetail::test

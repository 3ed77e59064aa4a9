#include "messages/wallet/window.hpp"

#include "tests/wallet/published_keys.hpp"

namespace dovetail::test {
namespace {

TEST_SUITE_BEGIN("a wallet's window");

void use(wallet::window& scripts, std::size_t chain, std::uint32_t index) {
  scripts.mark_used(scripts.find(scripts.chains().at(chain).script_at(index)).value());
  scripts.grow();
}

TEST_CASE("rule 1: each chain goes through `through`, and a gap past its last use") {
  wallet::window scripts{chains_of("wpkh($A/<0;1>/*)"), {.gap = 5, .through = 7}};
  scripts.grow(3);
  CHECK(scripts.size() == 3);
  CHECK_FALSE(scripts.is_complete());
  scripts.grow();
  CHECK(scripts.size() == 16);
  use(scripts, 0, 2);
  CHECK(scripts.size() == 16);
  use(scripts, 0, 7);
  use(scripts, 0, 7);
  CHECK(scripts.is_complete());
  CHECK(scripts.use_of(0).derived_through == 12);
  CHECK(scripts.use_of(0).used_count == 2);
  CHECK(scripts.use_of(0).next_index == 8);
  CHECK(scripts.use_of(1).derived_through == 7);
  CHECK_FALSE(scripts.find(scripts.chains()[0].script_at(13)));

  auto issuing = chains_of("wpkh($A/0/*)");
  issuing[0].issued = 20;
  wallet::window ahead{issuing, {.gap = 5}};
  ahead.grow();
  CHECK(ahead.size() == 25);
}

TEST_CASE("rules 2 and 3: script types grow together on keys that are derived once") {
  wallet::window scripts{chains_of("combo($A/0/*)"), {.gap = 40}};
  scripts.grow();
  use(scripts, 1, 39);
  CHECK(scripts.keys_derived() == 80);
  REQUIRE(scripts.size() == 320);
  CHECK(scripts.use_of(2).used_count == 0);
  for (std::size_t number = 0; number < scripts.size(); ++number) {
    const wallet::script_place place = scripts.place_of(number);
    CHECK(scripts.find(scripts.chains()[place.chain].script_at(place.index)) == number);
  }
}

TEST_CASE("rule 4: a script that two chains have joins once, and its use widens both") {
  wallet::window scripts{chains_of("wpkh($A/0/6)\nwpkh($A/0/*)"), {.gap = 5}};
  scripts.grow();
  use(scripts, 0, 0);
  CHECK(scripts.size() == 6);
  use(scripts, 1, 4);
  CHECK(scripts.size() == 12);
  CHECK(scripts.use_of(1).next_index == 7);
}

TEST_CASE("a window past its limits is refused before any key is derived") {
  using doctest::Contains;
  const auto open = [](wallet::reach wanted) {
    return wallet::window{chains_of("$A"), wanted}.size();
  };
  CHECK_THROWS_WITH(open({.gap = 0}), Contains{"between 1 and 100000"});
  CHECK_THROWS_WITH(open({.gap = 100'001}), Contains{"between 1 and 100000"});
  CHECK_THROWS_WITH(open({.through = -1}), Contains{"between 0 and 499999"});
  CHECK(open({.gap = 62'500}) == 0);
  CHECK_THROWS_WITH(open({.gap = 62'501}), Contains{"more than 500000 scripts"});
  wallet::window scripts{chains_of("$A"), {}};
  scripts.widen({0, 200'000});
  CHECK_THROWS_WITH(scripts.grow(), Contains{"more than 500000 scripts"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace dovetail::test

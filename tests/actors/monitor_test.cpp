#include "actors/monitor/monitor.hpp"

#include <doctest/doctest.h>

namespace dovetail::test {
namespace {

TEST_CASE("a gap is logged once, whether its report or its chain view comes first") {
  std::vector<message> news{msg::gap_report{{{1, {{0, 9, gap_reason::pruned}}}}},
                            msg::chain_view{{{.node = 1, .name = "a", .leader = 1}}}};
  SUBCASE("report first") {}
  SUBCASE("view first") { std::swap(news[0], news[1]); }
  monitor watcher{monitor::options{}};
  turn current{to::monitor, {}};
  for (const std::size_t index : {0, 1, 0, 1}) watcher.receive(news[index], current);
  REQUIRE(current.log().size() == 1);
  CHECK(current.log()[0].text.starts_with("a: gap at blocks 0-9"));
}

TEST_CASE("--until-synced does not give up while blocks wait for a slow commit") {
  monitor watcher{monitor::options{.until_synced = true, .give_up = 30s}};
  const auto stops_on = [&](const message& news, duration later) {
    turn current{to::monitor, instant{} + later};
    watcher.receive(news, current);
    return std::ranges::any_of(
        current.sent(), [](const outgoing& out) { return out.body.as<msg::stop>() != nullptr; });
  };
  CHECK(!stops_on(msg::chain_view{{{.node = 1, .name = "a", .leader = 1}}}, 0s));
  CHECK(!stops_on(msg::buffer_report{{.held_bytes = 1}}, 1s));
  CHECK(!stops_on(msg::buffer_report{{.held_bytes = 2}}, 100s));
  CHECK(stops_on(msg::buffer_report{}, 200s));
}

}  // namespace
}  // namespace dovetail::test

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

}  // namespace
}  // namespace dovetail::test

#include "tests/simulation/chaos.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>

#include "actors/replay/replay.hpp"
#include "tests/support/file_contents.hpp"
#include "tests/support/scale.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::simulation {
namespace {

TEST_CASE("the invariants hold through random faults, and the store then equals every node") {
  for (const std::uint64_t seed : test::seeds(200)) {
    const auto problem = run_chaos(seed);
    const auto trace =
        std::filesystem::temp_directory_path() / fmt::format("dovetail-seed-{}.trace", seed);
    if (problem) run_chaos(seed, trace);
    CHECK_MESSAGE(!problem,
                  fmt::format("seed {}: {}; its trace is {}", seed, *problem, trace.string()));
  }
}

TEST_CASE("a seed gives the same trace every time, and that trace replays") {
  const test::scratch_directory directory;
  for (std::uint64_t seed = 1; seed <= 3; ++seed) {
    CAPTURE(seed);
    run_chaos(seed, directory / "first");
    run_chaos(seed, directory / "second");
    CHECK((test::contents_of(directory / "first") == test::contents_of(directory / "second")));

    std::ifstream file{directory / "first", std::ios::binary};
    trace::reader source{file};
    replay actors{plan_from_json(source.configuration())};
    while (const auto record = source.next()) REQUIRE_FALSE(actors.step(*record).has_value());
    CHECK(actors.replayed() > 500);
  }
}

}  // namespace
}  // namespace dovetail::simulation

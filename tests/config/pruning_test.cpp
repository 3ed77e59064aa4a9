#include <doctest/doctest.h>

#include "config/error.hpp"
#include "config/load.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::config {

TEST_CASE("P2: prune_behind is off unless set, and refuses what could lose blocks") {
  const test::scratch_directory scratch;
  const auto loaded = [&](const std::string& lines) {
    const std::string node = "[[node]]\nname = 'a'\nnetwork = 'bch-regtest'\naddress = 'h:1'\n";
    return load({.file = scratch.write("d.toml", node + lines)});
  };
  const std::string rpc = "rpc = 'http://u:p@h:2'\n";
  const std::string pruning = rpc + "prune_behind = true\n";
  CHECK_FALSE(loaded(rpc).nodes.at(0).prune_behind);
  CHECK(loaded(pruning).nodes.at(0).prune_behind);

  const std::vector<std::pair<std::string, const char*>> mistakes{
      {"prune_behind = true", "needs rpc"},
      {pruning + "pruned = true", "pruned = true"},
      {pruning + "[scan]\nkeep_blocks = 1000", "keep_blocks"},
      {pruning + "[scan]\nstart_height = 1", "start_height"},
      {pruning + "[scan]\ntails_order = 'newest-first'", "oldest-first"},
      {pruning + "[[node]]\nname = 'b'\nnetwork = 'bch-regtest'\naddress = 'g:1'\n" + rpc,
       "an rpc address of its own"}};
  for (const auto& mistake : mistakes)
    CHECK_THROWS_WITH_AS(loaded(mistake.first), doctest::Contains{mistake.second}, error);
}

}  // namespace dovetail::config

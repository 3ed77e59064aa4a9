#include <fstream>

#include "scene.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {

TEST_CASE_FIXTURE(scene,
                  "verify names --into for a broken file, and a sync completes the new one") {
  if (!have_litecoind()) return;
  rig::litecoind node{directory / "node"};
  node.mine(400);
  const auto old = directory / "old.db";
  rig::sync(old, {node.node_argument("real")});
  const auto verify = [&](const rig::arguments& more) {
    return rig::run(rig::dovetail_command(rig::joined({"verify", "--db", old}, more)));
  };
  const auto leaves = rig::sql_rows(
      old, "SELECT pgoffset FROM dbstat WHERE name = 'block_piece' AND pagetype = 'leaf'");
  const auto blank = [&](std::int64_t start, std::size_t size) {
    std::fstream{old, std::ios::in | std::ios::out}.seekp(start) << std::string(size, '\0');
  };
  blank(leaves.at(1).at("pgoffset"), 16384);
  for (const rig::outcome& end : {verify({}), verify({"--repair"})}) {
    CHECK(end.status == 1);
    CHECK(lines_with(end.out, {"cannot be repaired in place", "--repair --into NEW"}) == 1);
  }
  blank(0, 100);
  CHECK(lines_with(verify({}).err, {"--repair --into NEW"}) == 1);
  CHECK(verify({"--into", database}).status == 2);

  const bytes broken = read_file(old);
  const rig::outcome saved = verify({"--repair", "--into", database, "--json"});
  REQUIRE_MESSAGE(saved.status == 0, saved.err);
  CHECK((read_file(old) == broken));
  const auto told = nlohmann::json::parse(saved.out);
  int lost = 0;
  for (const auto& range : told.at("lost")) {
    lost += range.at("last_height").get<int>() - range.at("first_height").get<int>() + 1;
  }
  CHECK(lost > 0);
  CHECK(told.at("saved_block_count") == 401 - lost);
  CHECK(verify({"--repair", "--into", database}).status == 2);

  check_verifies();
  rig::sync(database, {node.node_argument("real")});
  CHECK(tables.chain("real") == node.chain());
  check_verifies();
}

}  // namespace dovetail::test

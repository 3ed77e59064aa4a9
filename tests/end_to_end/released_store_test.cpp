// The files in tests/stores were written by the releases of their formats; see the README there.
#include <doctest/doctest.h>

#include "scene.hpp"
#include "storage/core/database.hpp"
#include "storage/core/sqlite.hpp"
#include "tests/support/file_contents.hpp"

namespace dovetail::test {
namespace {

/// Later releases may add keys.
bool keeps(const nlohmann::json& now, const nlohmann::json& before) {
  if (!before.is_structured()) return now == before;
  if (before.is_array()) return now.is_array() && std::ranges::equal(now, before, keeps);
  return std::ranges::all_of(before.items(), [&](const auto& item) {
    return now.contains(item.key()) && keeps(now[item.key()], item.value());
  });
}

struct released_scene : scene {
  void copy_in(int format) {
    name = fmt::format("tests/stores/format{}", format);
    std::filesystem::copy_file(name + ".store", database);
  }
  void check_kept_answers() const {
    for (const auto& kept : nlohmann::json::parse(contents_of(name + ".json"))) {
      const auto words = kept.at("command").get<rig::arguments>();
      const auto now = rig::dovetail_json(rig::joined(words, {"--db", database}));
      CHECK_MESSAGE(keeps(now, kept.at("answer")), kept["command"].dump(), " gives ", now.dump());
    }
    check_verifies();
  }
  /// The nodes are absent, so nothing changes but the format.
  void start_without(const std::vector<std::string>& nodes, std::string_view network) {
    rig::arguments specs;
    for (const std::string& node : nodes)
      specs.push_back(
          fmt::format("{}:127.0.0.1:{}:{}", node, simnode::local_port(nobody), network));
    start(specs, rig::with_settings(database, "[mempool]\nhistory_days = 36500"));
    await_log({"cannot connect"});
  }

  std::string name;
  decltype(simnode::reserve_port()) nobody = simnode::reserve_port();
};

TEST_CASE_FIXTURE(released_scene,
                  "a store of format 2 answers as it did, before and after a run upgrades it") {
  copy_in(2);
  check_kept_answers();
  CHECK(contents_of(database) == contents_of(name + ".store"));

  start_without({"a"}, "ltc-regtest");
  await("the ledger", [&] { return node_status().at(0).at("settled_height") == 107; });
  await("compression",
        [&] { return tables.integer("SELECT count(*) FROM block_compression") == 0; });
  CHECK(tables.integer("SELECT sum(is_compressed) FROM block_extent") > 0);
  CHECK(node_status().at(0).at("first_sync") == false);
  interrupt();
  CHECK(tables.integer("PRAGMA user_version") > 2);
  tables.close();
  // The kept answers are of a node that was in touch.
  storage::database{database, SQLITE_OPEN_READWRITE}.execute(
      "UPDATE node_condition SET out_of_touch = 0");
  check_kept_answers();
}

TEST_CASE_FIXTURE(released_scene,
                  "a store of format 1 answers as it did, before and after a run upgrades it") {
  copy_in(1);
  const auto check_answers = [&] {
    check_kept_answers();
    const auto proof = rig::dovetail_json(
        {"tx", "fb99a61365ba8fdf4b84cbe411aa8427879bb3cdc596f69df422276cc7162a16", "--proof",
         "--db", database});
    CHECK(proof["transaction_index"] == 1);
    CHECK(proof["branch"] ==
          nlohmann::json::array(
              {"6e80137dd13b4e6ffeb6109998cad32e4f71dec995aacb0b667f75780022dfcb"}));
  };
  check_answers();
  CHECK(tables.integer("PRAGMA user_version") == 1);
  tables.close();

  start_without({"a", "b"}, "bch-regtest");
  await("the upgrade", [&] {
    return tables.integer("SELECT count(*) FROM index_run WHERE bounds IS NULL") == 0 &&
           tables.integer("SELECT sealed_from FROM store") == 1;
  });
  interrupt();
  CHECK(tables.integer("PRAGMA user_version") > 1);
  check_answers();

  // With nothing running, the command itself deletes.
  CHECK(rig::dovetail_json({"admin", "node", "forget", "a", "--db", database})["forgotten"] == "a");
  CHECK(tables.integer("SELECT count(*) FROM node") == 1);
  CHECK(tables.block_count() == std::ssize(tables.chain("b")));
  check_verifies();
}

}  // namespace
}  // namespace dovetail::test

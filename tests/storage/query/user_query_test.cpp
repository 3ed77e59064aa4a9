#include "storage/sql/user_query.hpp"

#include <fmt/format.h>

#include <thread>

#include "tests/storage/query/fixture.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

struct store_on_disk {
  query::user_query prepare(const std::string& text) {
    return {folder / "chain.db", text, [](const std::string&) {}, {}};
  }

  scratch_directory folder;
  query_fixture store{1, {}, folder / "chain.db"};
};

}  // namespace

TEST_CASE_FIXTURE(store_on_disk, "a user's query can change nothing") {
  const std::string other = (folder / "other.db").string();
  for (const std::string& text : std::vector<std::string>{
           "DELETE FROM block", "UPDATE node SET name = 'x' RETURNING *", "DROP TABLE block",
           "CREATE TEMP TABLE t(a)", "PRAGMA query_only = OFF", "PRAGMA user_version = 9",
           "PRAGMA journal_mode = DELETE", "PRAGMA wal_checkpoint", "BEGIN IMMEDIATE", "VACUUM",
           fmt::format("VACUUM INTO '{}'", other), fmt::format("ATTACH '{}' AS other", other)}) {
    CAPTURE(text);
    CHECK_THROWS_WITH_AS(prepare(text), doctest::Contains("only reads"), query::bad_question);
  }
  CHECK(!std::filesystem::exists(other));
  CHECK(prepare("PRAGMA table_info(output)").next() != nullptr);
}

TEST_CASE_FIXTURE(store_on_disk, "bad SQL is refused with its cause") {
  for (const auto& slip :
       std::map<std::string, const char*>{{"SELECT 1\n  FORM block", "line 2, column 8"},
                                          {"SELECT hight FROM block", "no such column: hight"},
                                          {"SELECT * FROM transaction", "tx, block_transaction"},
                                          {"SELECT 1; SELECT 2", "one statement"},
                                          {"SELECT * FROM tx WHERE hash = ?", "parameter"},
                                          {std::string{"S\0E\0", 4}, "UTF-8"},
                                          {" -- nothing", "empty"}}) {
    CHECK_THROWS_WITH_AS(prepare(slip.first), doctest::Contains(slip.second), query::bad_question);
  }
  CHECK(prepare("\xef\xbb\xbfSELECT 1 AS a, 2 AS a;\r\n-- done\r\n").columns() ==
        std::vector<std::string>{"a", "a:1"});
}

TEST_CASE_FIXTURE(store_on_disk, "a running query keeps its snapshot and lets the writer work") {
  store.mine();
  auto running = prepare("SELECT hash FROM tx");
  REQUIRE(running.next() != nullptr);
  for (int count = 0; count < 40; ++count) store.mine();
  while (store.upkeep()) continue;
  CHECK(running.next() != nullptr);
  CHECK(running.next() == nullptr);
  CHECK(std::get<std::int64_t>(prepare("SELECT count(*) FROM tx").next()->at(0)) == 42);
}

TEST_CASE_FIXTURE(store_on_disk, "an endless query can be interrupted") {
  auto endless = prepare(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
      " SELECT i FROM n CROSS JOIN output WHERE i = 1");
  REQUIRE(endless.next() != nullptr);
  const std::jthread stopper{[&] { endless.interrupt(); }};
  CHECK_THROWS_WITH_AS(endless.next(), "interrupted", storage::error);
}

}  // namespace dovetail::test

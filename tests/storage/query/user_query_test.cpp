#include "storage/sql/user_query.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <thread>

#include "tests/storage/query/fixture.hpp"
#include "tests/support/scratch_directory.hpp"

namespace dovetail::test {
namespace {

struct store_on_disk {
  /// Runs it up to its first result.
  std::unique_ptr<query::user_query> prepare(const std::string& text,
                                             const query::query_options& options = {}) {
    auto made = std::make_unique<query::user_query>(folder / "chain.db", text, options);
    made->next_result();
    return made;
  }

  /// The first value of each row of every result.
  std::vector<std::int64_t> numbers(const std::string& text,
                                    const query::query_options& options = {}) {
    std::vector<std::int64_t> found;
    for (query::user_query script{folder / "chain.db", text, options}; script.next_result();) {
      while (const auto* row = script.next()) found.push_back(std::get<std::int64_t>(row->at(0)));
    }
    return found;
  }

  scratch_directory folder;
  query_fixture store{1, {}, folder / "chain.db"};
};

}  // namespace

TEST_CASE_FIXTURE(store_on_disk, "a user's query can change nothing") {
  const std::string other = (folder / "other.db").string();
  for (const std::string& text : std::vector<std::string>{
           "DELETE FROM block", "UPDATE node SET name = 'x' RETURNING *", "DROP TABLE block",
           "CREATE TABLE t(a)", "CREATE INDEX i ON block(nonce)", "ANALYZE", "REINDEX",
           "ALTER TABLE block ADD a", "CREATE TEMP TABLE t(a); COMMIT; DELETE FROM node",
           "CREATE TEMP TRIGGER t AFTER INSERT ON node BEGIN DELETE FROM block; END",
           "PRAGMA writable_schema = ON", "PRAGMA query_only = OFF", "PRAGMA user_version = 9",
           "PRAGMA journal_mode = DELETE", "PRAGMA wal_checkpoint", "ROLLBACK",
           fmt::format("ATTACH '{}' AS other", other)}) {
    CAPTURE(text);
    CHECK_THROWS_WITH_AS(prepare(text), doctest::Contains("only reads"), query::bad_question);
  }
  CHECK_THROWS(prepare("VACUUM; SELECT 1"));
  CHECK_THROWS(prepare(fmt::format("COMMIT; VACUUM INTO '{}'; SELECT 1", other)));
  CHECK_THROWS(prepare("UPDATE sqlite_master SET sql = ''; SELECT 1"));
  CHECK(!std::filesystem::exists(other));
  CHECK(prepare("PRAGMA table_info(output)")->next() != nullptr);
}

TEST_CASE_FIXTURE(store_on_disk, "bad SQL is refused with its cause") {
  for (const auto& slip : std::map<std::string, const char*>{
           {"SELECT 1\n  FORM block", "line 2, column 8"},
           {"SELECT hight FROM block", "no such column: hight"},
           {"SELECT * FROM transaction", "tx, block_transaction"},
           {"CREATE TEMP TABLE t(a);\r\nSELECT b FROM t", "line 2, column 8"},
           {"CREATE TEMP TABLE t(a)", "no SELECT"},
           {"CREATE TEMP TABLE Block(a)", "another name"},
           {"CREATE VIEW temp.store AS SELECT 1", "another name"},
           {"SELECT :height", "--param height="},
           {"SELECT * FROM tx WHERE hash = ?", "parameter"},
           {std::string{"S\0E\0", 4}, "UTF-8"},
           {" -- nothing", "empty"}}) {
    CHECK_THROWS_WITH_AS(prepare(slip.first), doctest::Contains(slip.second), query::bad_question);
  }
  CHECK(prepare("\xef\xbb\xbfSELECT 1 AS a, 2 AS a;\r\n-- done\r\n")->columns() ==
        std::vector<std::string>{"a", "a:1"});
}

TEST_CASE_FIXTURE(store_on_disk, "a script has temporary tables, however its lines end") {
  store.mine();
  const std::string script =
      "-- Each block's height.\nBEGIN;\nDROP TABLE IF EXISTS seen;\n"
      "CREATE TEMP TABLE seen AS SELECT height FROM chain_transaction WHERE height <= :top;\n"
      "CREATE INDEX by_height ON seen(height); ANALYZE temp.seen;;\n"
      "INSERT INTO seen VALUES (7), (8); UPDATE seen SET height = height + @top;\n"
      "DELETE FROM seen WHERE height = 9; CREATE TEMP VIEW ranked AS SELECT * FROM seen ORDER BY "
      "1;\n"
      "SELECT * FROM ranked; DROP VIEW ranked; DROP TABLE seen;\nSELECT length('a\nb');\nCOMMIT;\n";
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    for (const std::string start : {"", "\xef\xbb\xbf"}) {
      CHECK(numbers(start + boost::replace_all_copy(script, "\n", line_end), {{{"top", 1}}}) ==
            std::vector<std::int64_t>{1, 2, 8, 3});
    }
  }
}

TEST_CASE_FIXTURE(store_on_disk, "all the statements of a script see one state of the store") {
  const auto script = prepare("SELECT 1; SELECT count(*) FROM tx");
  store.mine();
  REQUIRE(script->next_result());
  CHECK(std::get<std::int64_t>(script->next()->at(0)) == 1);
}

TEST_CASE_FIXTURE(store_on_disk, "an interruption between two statements ends the script") {
  const auto script = prepare("SELECT 1; SELECT 2");
  script->interrupt();
  CHECK_THROWS_WITH(script->next_result(), "interrupted");
}

TEST_CASE_FIXTURE(store_on_disk, "a running query keeps its snapshot and lets the writer work") {
  store.mine();
  auto running = prepare("SELECT hash FROM tx");
  REQUIRE(running->next() != nullptr);
  for (int count = 0; count < 40; ++count) store.mine();
  while (store.upkeep()) continue;
  CHECK(running->next() != nullptr);
  CHECK(running->next() == nullptr);
  CHECK(std::get<std::int64_t>(prepare("SELECT count(*) FROM tx")->next()->at(0)) == 42);
}

TEST_CASE_FIXTURE(store_on_disk, "an endless query can be interrupted") {
  auto endless = prepare(
      "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
      " SELECT i FROM n CROSS JOIN output WHERE i = 1");
  REQUIRE(endless->next() != nullptr);
  const std::jthread stopper{[&] { endless->interrupt(); }};
  CHECK_THROWS_WITH_AS(endless->next(), "interrupted", storage::error);
}

}  // namespace dovetail::test

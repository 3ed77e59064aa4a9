// What totals over a node's chain rest on: the join, rule M5, and the functions.

#include <fmt/format.h>

#include <random>

#include "storage/sql/install.hpp"
#include "storage/sql/outpoint_join.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tools/simnode/miner.hpp"

namespace dovetail::test {
namespace {

/// A node that has caught up, and lacks block 2 of 4. Block 3 spends from that one, and is the
/// oldest of all.
struct holed_chain : query_fixture {
  using lines = std::vector<std::string>;

  holed_chain() {
    commit({.chains = {{1, 0, {}, 0}}});
    const int low = mine({funds});
    hole = make(low, {hidden});
    const int third = make(hole, {last});
    blocks[third].content.header.timestamp = 1'000;
    blocks[third].hash = blocks[third].content.hash();
    const int top = make(third);
    follow(1, top);
    save(third);
    save(top);
  }

  void check_refused(const std::string& text, const char* cause = "lacks blocks 2") {
    CAPTURE(text);
    CHECK_THROWS_WITH(sql(text), doctest::Contains(cause));
  }

  transaction funds = coinbase(1, {{900, owner(1)}});
  transaction hidden = spending({{funds.txid(), 0}}, {{800, owner(2)}});
  transaction last = spending({{hidden.txid(), 0}}, {{500, owner(3)}});
  int hole = 0;
};

/// Sets the folder of temporary files for as long as it lives.
struct temporary_files_in {
  explicit temporary_files_in(const char* folder) { ::setenv("SQLITE_TMPDIR", folder, 1); }
  ~temporary_files_in() { ::unsetenv("SQLITE_TMPDIR"); }
};

}  // namespace

TEST_CASE("a join of outpoints equals a map, through its file and in several rounds") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random{seed};
    const auto any_point = [&] {
      return outpoint{hash256{{static_cast<std::uint8_t>(random())}},
                      static_cast<std::uint32_t>(random() % 8)};
    };
    const std::size_t width = 1 + random() % 36;
    query::outpoint_join join{width,
                              static_cast<std::int64_t>(random() % 400),
                              {.chunk_bytes = 64 + random() % 200,
                               .offers_per_part = 50,
                               .offers_at_once = 1 + random() % 300,
                               .answers_at_once = 1 + random() % 500}};
    std::map<outpoint, bytes> least;
    std::vector<outpoint> asked;
    for (std::size_t steps = random() % 3000; steps > 0; --steps) {
      if (random() % 2 == 0) {
        join.ask(asked.emplace_back(any_point()));
        continue;
      }
      const outpoint point = any_point();
      const bytes value(width, static_cast<std::uint8_t>(random()));
      join.offer(point, value);
      bytes& kept = least[point];
      if (kept.empty() || value[0] < kept[0]) kept = value;
    }
    join.match([](std::int64_t, std::int64_t) {});
    for (const outpoint& point : asked) REQUIRE(to_bytes(join.next_answer()) == least[point]);
  }
}

TEST_CASE("a long scan tells of its progress, and answers alike with and without a pass") {
  query_fixture store;
  simnode::miner chain{"bch-regtest", 1, simnode::features::bitcoin_cash()};
  for (const auto id :
       chain.tree()->branch(chain.extend(simnode::genesis_id, 6, {.transactions = 400}))) {
    store.mine(block::parse(*chain[id].share()).transactions);
  }
  std::set<std::string> stages;
  std::string said;
  query::install_sql(
      store.writer.connection().handle(), [&](const std::string& text) { said += text; }, {},
      query::partial_answers::allowed,
      [&](std::string_view stage, std::int64_t done, std::int64_t total) {
        CHECK((0 < done && done <= total));
        stages.emplace(stage);
      });
  const auto fees = store.sql("SELECT sum(fee_satoshis) FROM tx");
  CHECK(std::exchange(stages, {}) == std::set<std::string>{"reading all that is stored"});
  const std::string on_chain = " FROM chain_transaction JOIN tx ON hash = transaction_hash";
  store.sql("SELECT fee_satoshis" + on_chain + " LIMIT 3");
  CHECK(stages.empty());
  CHECK(store.sql("SELECT sum(fee_satoshis)" + on_chain) == fees);
  CHECK(stages.size() == 3);

  const temporary_files_in nowhere{"/dev/null/absent"};
  CHECK(said.find("TMPDIR") == said.npos);
  CHECK(store.sql("SELECT sum(fee_satoshis)" + on_chain) == fees);
  CHECK(said.find("TMPDIR") != said.npos);
}

TEST_CASE_FIXTURE(holed_chain, "M5: what a missing block could change is an error") {
  const std::string third = " WHERE height = 3";
  const std::vector<std::string> totals{
      "SELECT count(*) FROM chain_transaction",
      "SELECT count(*) FROM chain_transaction WHERE timestamp > 2000",
      "SELECT count(*) FROM chain_transaction WHERE transaction_hash = " + literal(hidden.txid()),
      "SELECT count(*) FROM chain_output WHERE locking_bytecode = " + literal(owner(2)),
      "SELECT count(*) FROM chain_output WHERE spent_by = " + literal(hidden.txid()),
      "SELECT count(*) FROM chain_output WHERE spent_by = " + literal(last.txid()),
      "SELECT count(spent_by) FROM chain_output WHERE height = 1",
      "SELECT sum(fee_satoshis) FROM chain_transaction JOIN tx ON hash = transaction_hash" + third,
      "SELECT sum(value_satoshis) FROM chain_transaction JOIN input USING (transaction_hash)" +
          third};
  for (const std::string& total : totals) check_refused(total);
  sql("SELECT allow_partial(1)");
  CHECK(sql(totals[0]) == lines{"5"});
  CHECK(notices.at(0).ends_with("missing blocks 2"));

  sql("SELECT allow_partial(0)");
  save(hole);
  lines answers;
  for (const std::string& total : totals) answers.push_back(sql(total).at(0));
  CHECK(answers == lines{"7", "5", "1", "1", "1", "1", "1", "300", "800"});
}

TEST_CASE_FIXTURE(holed_chain, "M5: what no missing block could change is answered") {
  CHECK(sql("SELECT count(*) FROM chain_transaction WHERE height > 0 AND height > 2") ==
        lines{"3"});
  CHECK(sql("SELECT count(*) FROM chain_output WHERE height >= 3 AND spent_by IS NULL") ==
        lines{"3"});
  CHECK(sql("SELECT height FROM chain_transaction WHERE transaction_hash = " +
            literal(funds.txid())) == lines{"1"});
  CHECK(notices.empty());

  // Only its header can show that the missing block is outside a range of time.
  const std::string early = "SELECT DISTINCT height FROM chain_transaction WHERE timestamp < 2000";
  check_refused(early);
  const auto header =
      std::make_shared<const std::vector<block_header>>(1, blocks[hole].content.header);
  commit(
      {.chains = {{1,
                   4,
                   {},
                   0,
                   {std::make_shared<const std::vector<header_run>>(1, header_run{2, header})}}}});
  CHECK(sql(early) == lines{"3"});
  check_refused("SELECT count(*) FROM chain_transaction WHERE timestamp > 2000");
}

TEST_CASE_FIXTURE(holed_chain,
                  "M5: a block that is arriving is late, but a node that syncs is not whole") {
  save(hole);
  follow(1, make(chain(1).back()));
  CHECK(sql("SELECT count(*) FROM chain_transaction") == lines{"7"});
  check_refused("SELECT count(*) FROM chain_transaction WHERE height <= 5", "lacks blocks 5");
  commit({.conditions = {{1, {.catching_up = true}}}});
  check_refused("SELECT count(*) FROM chain_transaction", "has not caught up");
  check_refused("SELECT count(spent_by) FROM chain_output WHERE height = 3", "has not caught up");
  CHECK(sql("SELECT count(*) FROM chain_transaction WHERE height <= 4") == lines{"7"});
}

TEST_CASE("median and percentile go in a straight line between values, and keep integers exact") {
  query_fixture store;
  const auto of = [&](const char* expression, const char* values) {
    return fmt::to_string(fmt::join(
        store.sql(fmt::format("SELECT {} FROM json_each('[{}]')", expression, values)), " "));
  };
  CHECK(of("median(value)", "9, null, 1, 4") == "4");
  CHECK(of("median(value)", "1, 2") == "1.5");
  CHECK(of("median(value)", "1.0, 3") == "2.0");
  CHECK(of("median(value)", "") == "NULL");
  CHECK(of("median(value)", "9223372036854775807, 9223372036854775805") == "9223372036854775806");
  CHECK(of("percentile(value, 0), percentile(value, 90), percentile(value, 100)", "30, 10, 20") ==
        "10|28|30");
  CHECK(of("median(value) OVER (ORDER BY key ROWS 2 PRECEDING)", "5, 1, 9, null, 3, 3") ==
        "5 3 5 5 6 3");
  CHECK_THROWS_WITH(of("median(value)", "1, \"2\""), doctest::Contains("only numbers"));
  CHECK_THROWS_WITH(of("percentile(value, 101)", "1"), doctest::Contains("from 0 to 100"));
  CHECK_THROWS_WITH(of("percentile(value, key)", "1, 2"), doctest::Contains("same in every row"));
}

TEST_CASE("sha256 is as sha256sum prints it, and script_pushes lists what a script pushes") {
  query_fixture store;
  const auto of = [&](const std::string& call) { return store.sql("SELECT " + call).at(0); };
  // The first example of FIPS 180-2.
  const std::string abc = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
  CHECK(of("sha256('abc'), sha256(x'616263'), sha256(NULL)") == fmt::format("{0}|{0}|NULL", abc));
  CHECK(of("sha256(x'')") == to_hex(sha256({}).data));
  CHECK(of("script_pushes(x'6a02abcd004c01ff4f50516061')") == R"(["abcd","","ff","81","01","10"])");
  CHECK(of("script_pushes(x''), script_pushes(x'01aa05bb')") == R"([]|["aa"])");
  CHECK_THROWS_WITH(of("script_pushes('6a')"), doctest::Contains("blobs"));
}

}  // namespace dovetail::test

// What readers find of a mempool that is partly folded, of format 1, or damaged.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <fstream>

#include "fixtures.hpp"
#include "storage/maintenance/verify.hpp"
#include "storage/read/reader/reader.hpp"
#include "test_disk.hpp"
#include "tests/support/scratch_directory.hpp"

using namespace dovetail;
using namespace dovetail::storage;
using namespace dovetail::test;

namespace {

constexpr transaction_range all_unmined{query::first_mempool_id, INT64_MAX};

std::vector<query::transaction_id> unmined_ids(database& connection, query::direction way) {
  query::reader source{connection};
  const query::reader::snapshot current{source};
  std::vector<query::transaction_id> ids;
  source.scan(all_unmined, way, [&](query::transaction_id id, byte_view) {
    ids.push_back(id);
    return true;
  });
  return ids;
}

using question = std::function<std::string(query::reader&)>;

/// Every way to find one transaction. Each is asked alone, so that none covers for another.
std::vector<question> questions_about(const transaction& tx) {
  const auto loaded = [](query::reader& source, const std::vector<query::transaction_id>& ids) {
    std::string text;
    for (const auto id : ids) {
      if (const auto copy = source.load(id)) text += fmt::format("{}:{} ", id, to_hex(*copy->raw));
    }
    return text;
  };
  const hash256 txid = tx.txid();
  const outpoint spent = tx.inputs[0].previous;
  return {[=](auto& source) { return loaded(source, source.with_txid(txid)); },
          [=](auto& source) { return loaded(source, source.spending(spent.hash, spent.index)); },
          [=](auto& source) { return loaded(source, *source.paying({.category = spent.hash})); },
          [=](auto& source) {
            return fmt::format("{} {}", source.in_mempool(1, txid), source.in_mempool(2, txid));
          }};
}

/// Nothing for a question that met damage.
std::vector<std::optional<std::string>> ask_each(database& connection,
                                                 const std::vector<question>& questions) {
  query::reader source{connection};
  std::vector<std::optional<std::string>> found;
  for (const question& ask : questions) {
    auto& answer = found.emplace_back();
    const auto fault = fault_of([&] {
      const query::reader::snapshot current{source};
      answer = ask(source);
    });
    REQUIRE(fault.value_or(fault::damaged) == fault::damaged);
  }
  return found;
}

struct partly_folded {
  partly_folded() {
    writer store{file, {.step_entries = 180}};
    for (const char* name : {"a", "b"}) store.register_node(name, "net");
    for (std::uint32_t number = 0; number < 11; ++number) {
      transaction tx = payment({coin(number)});
      tx.inputs[0].witness = {bytes(60, 7)};
      store.commit({.mempools = {{1, {offer(tx)}}}}, noon);
      if (number % 3 == 0) store.commit({.mempools = {{2, {offer(tx)}}}}, noon);
      settle(store);
      std::ranges::copy(questions_about(tx), std::back_inserter(questions));
    }
    questions.emplace_back([](query::reader& source) {
      std::set<std::string> txids;
      for (const hash256& txid : source.mempool(1)) txids.insert(txid.hex());
      return fmt::format("{}", fmt::join(txids, " "));
    });
    questions.emplace_back([](query::reader& source) {
      return fmt::format(
          "{}", fmt::join(unmined_ids(source.connection(), query::direction::backwards), " "));
    });
  }

  test_disk without_waiting_for_syncs;
  scratch_directory folder;
  std::filesystem::path file = folder / "s.db";
  std::vector<question> questions;
};

constexpr std::int64_t store_page_bytes = 16384;

/// Where each of the mempools' tables and indexes starts in a file. Here each has one page.
std::vector<std::int64_t> mempool_pages(const std::filesystem::path& file) {
  database connection{file};
  std::vector<std::int64_t> starts;
  auto tree = connection.prepare(
      "SELECT rootpage FROM sqlite_schema WHERE tbl_name GLOB 'mempool_*'"
      " AND tbl_name NOT IN ('mempool_log', 'mempool_clearing')");
  while (tree.step()) starts.push_back((tree.integer(0) - 1) * store_page_bytes);
  return starts;
}

}  // namespace

TEST_CASE_FIXTURE(partly_folded, "folding changes no answer and no row of node_transaction") {
  writer store{file};
  database& db = store.connection();
  REQUIRE(db.integer("SELECT count(*) FROM mempool_arrival") > 0);
  const std::string listing =
      "SELECT node_internal_id, hex(transaction_hash), validated_at FROM node_transaction"
      " ORDER BY 1, 2";
  const auto before = std::pair{ask_each(db, questions), rows(db, listing)};
  for (const auto& answer : before.first) CHECK(!answer.value().empty());
  auto ids = unmined_ids(db, query::direction::backwards);
  std::ranges::reverse(ids);
  CHECK(ids.size() == 11);
  CHECK(ids == unmined_ids(db, query::direction::forwards));

  // Whatever leaves is folded first, and the others with it.
  const transaction passing = payment({coin(99)});
  store.commit({.mempools = {{1, {offer(passing)}, {passing.txid()}}}}, noon);
  REQUIRE(db.integer("SELECT count(*) FROM mempool_arrival") == 0);
  CHECK((std::pair{ask_each(db, questions), rows(db, listing)} == before));
}

TEST_CASE_FIXTURE(partly_folded, "a mempool id is not given again after a restart or a repair") {
  const auto next_id = [&](std::uint32_t number, const std::string& then) {
    writer store{file};
    store.commit({.mempools = {{1, {offer(payment({coin(number)}))}}}}, noon);
    const auto id = unmined_ids(store.connection(), query::direction::backwards).front();
    store.connection().execute(then);
    return id;
  };
  const auto first = next_id(100, "");
  const auto second = next_id(101, "UPDATE mempool_arrival SET transaction_id = 1");
  CHECK(second > first);
  CHECK(!repair(file).sound());
  CHECK(next_id(102, "") > second);
}

TEST_CASE_FIXTURE(partly_folded, "a flipped bit in a mempool changes no answer unnoticed") {
  std::vector<std::optional<std::string>> expected;
  {
    database connection{file};
    expected = ask_each(connection, questions);
  }
  std::ifstream in{file, std::ios::binary};
  const std::string sound{std::istreambuf_iterator<char>{in}, {}};
  std::mt19937_64 random{1};
  int noticed = 0;
  for (const std::int64_t page : mempool_pages(file)) {
    // The page's header says where its rows begin.
    const std::int64_t start = static_cast<std::uint8_t>(sound[page + 5]) << 8 |
                               static_cast<std::uint8_t>(sound[page + 6]);
    REQUIRE(start < store_page_bytes);
    for (int trial = 0; trial < 12; ++trial) {
      const std::size_t position = page + start + random() % (store_page_bytes - start);
      CAPTURE(position);
      std::string flipped = sound;
      flipped[position] = static_cast<char>(flipped[position] ^ 1 << random() % 8);
      std::ofstream{file, std::ios::binary} << flipped;
      bool met_damage = false;
      {
        database connection{file};
        const auto found = ask_each(connection, questions);
        for (std::size_t at = 0; at < found.size(); ++at) {
          if (found[at]) REQUIRE(found[at] == expected[at]);
          met_damage |= !found[at];
        }
      }
      if (!met_damage) continue;
      ++noticed;
      CHECK(!repair(file).sound());
      CHECK(verify(file).sound());
    }
  }
  CHECK(noticed > 50);
}

TEST_CASE("a mempool of format 1 reads the same before and after the migration, and can be left") {
  const scratch_directory folder;
  const auto file = folder / "s.db";
  std::filesystem::copy_file("tests/stores/format1.store", file);
  std::vector<question> questions;
  std::vector<std::optional<std::string>> before;
  std::vector<transaction> rivals;
  {
    database connection{file};
    for (auto row = connection.prepare("SELECT raw FROM mempool_transaction"); row.step();) {
      auto& tx = rivals.emplace_back(transaction::copy_of(transaction_view{row.blob(0)}));
      std::ranges::copy(questions_about(tx), std::back_inserter(questions));
      ++tx.locktime;
    }
    before = ask_each(connection, questions);
  }
  REQUIRE(!rivals.empty());
  CHECK(!before.front().value().empty());
  writer store{file};
  CHECK(ask_each(store.connection(), questions) == before);
  const auto holder = store.connection().integer(
      "SELECT node_internal_id FROM mempool_entry ORDER BY transaction_id");
  const mempool_change change{static_cast<node_id>(holder.value()), {offer(rivals.front())}};
  CHECK(!store.commit({.mempools = {change}}, noon).departures.empty());
  CHECK(damage(store.connection()) == "");
}

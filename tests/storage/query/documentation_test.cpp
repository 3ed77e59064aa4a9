// Keeps docs/queries.md and docs/recipes.md true.

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

std::vector<std::string> manual_lines(const char* page) {
  std::ifstream manual{page};
  REQUIRE(manual);
  std::vector<std::string> lines;
  for (std::string line; std::getline(manual, line);) lines.push_back(line);
  return lines;
}

/// Each SQL block, by the heading above it.
std::map<std::string, std::string> recipes() {
  std::map<std::string, std::string> found;
  std::string heading;
  bool inside = false;
  for (const auto& line : manual_lines("docs/recipes.md")) {
    if (line.starts_with("## ")) heading = line.substr(3);
    if (line.starts_with("```")) {
      inside = line == "```sql";
    } else if (inside) {
      found[heading].append(line).append("\n");
    }
  }
  return found;
}

std::string address_of(std::uint8_t number) {
  return script_to_address(owner(number), *config::find_network("bch-regtest")).value();
}

template <class... Values>
std::string row(const Values&... values) {
  return fmt::to_string(fmt::join(std::vector<std::string>{fmt::to_string(values)...}, "|"));
}

}  // namespace

TEST_CASE("every recipe gives the right rows, and only those that say so scan") {
  query_fixture store;
  const auto funds = coinbase(1, {{10'000, owner(1)}, {3'000, owner(2)}});
  const hash256 category = funds.txid();
  const bytes one{1};
  const auto issue = spending(
      {{category, 0}}, {{5'000, owner(1)},
                        token_output({category, 70}, owner(2)),
                        token_output({category, 30, nft_capability::minting, one}, owner(3))});
  const auto update =
      spending({{issue.txid(), 0}}, {{4'000, owner(1)}, {0, hex("6a0442434d520102")}});
  const auto waiting = spending({{category, 1}}, {{1'000, owner(4)}});
  store.mine({funds});
  const int issued = store.mine({issue});
  const int stale = store.mine({spending({{issue.txid(), 0}}, {{1, owner(9)}})});
  store.follow(1, issued);
  const int tip = store.mine({update});
  store.add_to_mempool(waiting);

  const std::map<std::string, std::vector<std::string>> expected{
      {"A node's newest blocks",
       {row(3, store.blocks[tip].hash.hex(), 2), row(2, store.blocks[issued].hash.hex(), 2)}},
      {"The fees in a block", {"2|3400|0"}},
      {"Transactions and fees by day", {"2023-11-14|2|4|4400|0"}},
      {"Transactions by day, for a whole chain", {"2023-11-14|6"}},
      {"The rich list",
       {row(address_of(1), 4'000), row(address_of(4), 1'000), row(address_of(2), 800),
        row(address_of(3), 800), row(address_of(255), 100)}},
      {"All of a token that ever moved", {"100"}},
      {"The balance of an address", {"1|4000"}},
      {"Who paid for a transaction", {row(address_of(1), 10'000)}},
      {"Who spent a transaction's outputs, on a node's chain", {row(0, update.txid().hex(), 3)}},
      {"OP_RETURN outputs of one protocol", {row(update.txid().hex(), "OP_RETURN 42434d52 02")}},
      {"The largest holders of a token", {row(address_of(2), 70), row(address_of(3), 30)}},
      {"Where an NFT is", {row(issue.txid().hex(), 2, "minting")}},
      {"A token's latest metadata", {"2|6a0442434d520102"}},
      {"The mempool by fee rate",
       {row(waiting.txid().hex(), 2000, 2000 / waiting.serialize().size())}},
      {"Blocks lost to reorganisations", {row("a", 3, store.blocks[stale].hash.hex())}},
      {"The coins that a node counts as spendable", {"5|5700"}}};
  CHECK(recipes().size() == expected.size());
  for (auto recipe : recipes()) {
    CAPTURE(recipe.first);
    std::string& sql = recipe.second;
    boost::replace_all(sql, "'home'", "'a'");
    boost::replace_all(sql, "BLOCK_HASH", store.blocks[issued].hash.hex());
    boost::replace_all(sql, "FIRST_HEIGHT", "2");
    boost::replace_all(sql, "ADDRESS", address_of(1));
    boost::replace_all(sql, "TXID", issue.txid().hex());
    boost::replace_all(sql, "CATEGORY", category.hex());
    CHECK(store.sql(sql) == expected.at(recipe.first));
    const bool scans = recipe.first.starts_with("The coins") || recipe.first == "The rich list";
    CHECK(store.notices.size() == (scans ? 1 : 0));
  }
}

TEST_CASE("every column in the manual's tables exists") {
  query_fixture store;
  int tables = 0;
  bool inside = false;
  for (const auto& line : manual_lines("docs/queries.md")) {
    if (!line.starts_with('|')) inside = false;
    if (line == "| Table | A row for each | Columns |") inside = true;
    if (!inside || !line.starts_with("| `")) continue;
    const std::string name = line.substr(3, line.find('`', 3) - 3);
    const std::size_t start = line.rfind("| ") + 1;
    CHECK_NOTHROW(store.writer.connection().prepare(
        fmt::format("SELECT {} FROM {}", line.substr(start, line.size() - start - 1), name)));
    ++tables;
  }
  CHECK(tables == 14);
}

}  // namespace dovetail::test

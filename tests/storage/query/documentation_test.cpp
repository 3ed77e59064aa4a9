// Keeps docs/reference/sql.md and docs/guides/recipes.md true.

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "tests/storage/query/fixture.hpp"
#include "tests/support/chain_data.hpp"
#include "tests/support/recipes.hpp"

namespace dovetail::test {
namespace {

std::vector<std::string> manual_lines(const char* page) {
  std::ifstream manual{page};
  REQUIRE(manual);
  std::vector<std::string> lines;
  for (std::string line; std::getline(manual, line);) lines.push_back(line);
  return lines;
}

std::string address_of(std::uint8_t number) {
  return script_to_address(owner(number), *config::find_network("bch-regtest")).value();
}

template <class... Values>
std::string row(const Values&... values) {
  return fmt::to_string(fmt::join(std::vector<std::string>{fmt::to_string(values)...}, "|"));
}

}  // namespace

// Litecoin has no tokens. tests/end_to_end compares the other recipes with litecoind.
TEST_CASE("every recipe about tokens gives the right rows, without a scan") {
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
  const auto passed_on = spending({{issue.txid(), 1}}, {token_output({category, 70}, owner(4))});
  store.mine({funds});
  const int issued = store.mine({issue});
  store.mine(
      {spending({{issue.txid(), 0}, {issue.txid(), 1}}, {token_output({category, 70}, owner(9))})});
  store.follow(1, issued);
  store.mine({update, passed_on});
  store.sql("SELECT allow_partial(1)");

  const std::map<std::string, std::vector<std::string>> expected{
      {"All of a token that ever moved", {"170"}},
      {"The largest holders of a token", {row(address_of(4), 70), row(address_of(3), 30)}},
      {"The holders of a token at a past height", {row(address_of(2), 70), row(address_of(3), 30)}},
      {"Where a token's NFT is", {row(issue.txid().hex(), 2, "minting")}},
      {"A token's latest metadata", {"2|02"}}};
  auto recipes = manual_recipes();
  std::erase_if(recipes, [](const auto& each) { return each.second.subject != "Tokens"; });
  CHECK(recipes.size() == expected.size());
  for (auto& recipe : recipes) {
    CAPTURE(recipe.first);
    std::string& sql = recipe.second.code.at("sql");
    boost::replace_all(sql, ":node", "'a'");
    boost::replace_all(sql, ":height", "2");
    boost::replace_all(sql, ":commitment", literal(one));
    boost::replace_all(sql, ":category", literal(category));
    CHECK(store.sql(sql) == expected.at(recipe.first));
    CHECK(store.notices.empty());
  }
}

TEST_CASE("every column in the manual's tables exists") {
  query_fixture store;
  int tables = 0;
  bool inside = false;
  for (const auto& line : manual_lines("docs/reference/sql.md")) {
    if (!line.starts_with('|')) inside = false;
    if (line == "| Table | A row for each | Columns |") inside = true;
    if (!inside || !line.starts_with("| `")) continue;
    const std::string name = line.substr(3, line.find('`', 3) - 3);
    const std::size_t start = line.rfind("| ") + 1;
    CHECK_NOTHROW(store.writer.connection().prepare(
        fmt::format("SELECT {} FROM {}", line.substr(start, line.size() - start - 1), name)));
    ++tables;
  }
  CHECK(tables == 16);
}

}  // namespace dovetail::test

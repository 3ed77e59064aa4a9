// Which queries are valid is checked against graphql-js, in tests/clients.

#include <fmt/format.h>

#include <random>

#include "messages/graphql/parser.hpp"
#include "tests/storage/graphql/ask.hpp"

using namespace dovetail;
using namespace dovetail::test;

namespace {

std::string string_value(const std::string& written) {
  return graphql::parse("{f(a:" + written + ")}").operations[0].children[0].arguments.items[0].text;
}

std::string repeated(std::string_view part, std::size_t times) {
  std::string text;
  while (times-- > 0) text += part;
  return text;
}

}  // namespace

TEST_CASE("strings lose their escapes and indentation") {
  CHECK(string_value(R"("a\\x\n\"\/")") == "a\\x\n\"/");
  CHECK(string_value(R"("\u00e9\uD83D\uDE00\u{1F600}")") == "é😀😀");
  CHECK(string_value("\"\"\"\r\n    a\r\n      b \\\"\"\"\n\n  \"\"\"") == "a\n  b \"\"\"");
  CHECK(string_value(R"("""""")").empty());
  CHECK_THROWS_AS(string_value(R"("\uD83D")"), graphql::error);
}

TEST_CASE("a syntax error names its place") {
  CHECK_THROWS_WITH(graphql::parse("{\n  block(limit: ) { hash }\n}"),
                    "not a valid graphql query: expected a value at line 2, column 16");
  CHECK_THROWS_WITH(graphql::parse(R"({f(a: "\x00")})"), doctest::Contains("written twice"));
  CHECK_NOTHROW(graphql::parse("\xef\xbb\xbf# saved on Windows\r\n{ a,\r\n b }\r\n"));
}

TEST_CASE("errors have Hasura's shape") {
  query_fixture store;
  CHECK(ask(store, "{ block { nope } }") == json::parse(R"({"errors": [{
    "message": "field 'nope' not found in type: 'block'",
    "extensions": {"path": "$.selectionSet.block.selectionSet.nope",
                   "code": "validation-failed"}}]})"));
  CHECK(code_of(ask(store, "{ block(where: {height: {_eq: null}}) { hash } }")) ==
        "validation-failed");
  CHECK(code_of(ask(store, "{ block(limit: -1) { hash } }")) == "validation-failed");
  for (const auto* where :
       {R"({height: {_eq: "x"}})", "{height: {_eq: 1.5}}", R"({hash: {_eq: "00"}})",
        "{height: {_eq: 9223372036854775808}}", R"({header: {_regex: "("}})",
        R"({accepted_by: {accepted_at: {_gt: "2026-02-30"}}})"}) {
    CAPTURE(where);
    CHECK(code_of(ask(store, fmt::format("{{ block(where: {}) {{ hash }} }}", where))) ==
          "data-exception");
  }
}

TEST_CASE("variables, aliases, fragments and directives") {
  query_fixture store;
  store.mine();
  store.mine();
  const std::string text = R"(query ($from: bigint, $n: Int = 1, $show: Boolean!) {
      top: block(where: {height: {_gte: $from}}, order_by: {height: asc}, limit: $n) {
        ...own ... on block @include(if: $show) { size: transaction_count } __typename @skip(if: $show)
      }
    }
    fragment own on block { height height })";
  CHECK(ask(store, text, {{"from", "1"}, {"n", 5}, {"show", true}})["data"].dump() ==
        R"({"top":[{"height":"1","size":"1"},{"height":"2","size":"1"}]})");
  CHECK(values(store, text, {{"from", 2}, {"show", false}}) == "2 block");
  CHECK(values(store, text, {{"show", false}}) == "0 block");
  CHECK(code_of(ask(store, text)) == "validation-failed");
  CHECK(code_of(ask(store, text, {{"show", true}, {"n", "5"}})) == "validation-failed");
  CHECK(values(store, "query ($w: block_bool_exp) { block(where: $w) { height } }",
               json::parse(R"({"w": {"_or": {"height": {"_in": 1}}}})")) == "1");
}

TEST_CASE("oversized requests are refused") {
  query_fixture store;
  std::string doubling = "{ block { ...f0 } } fragment f30 on block { hash }";
  for (int i = 0; i < 30; ++i) {
    doubling += fmt::format(
        "fragment f{0} on block {{ a: previous_block {{ ...f{1} }} b: previous_block {{ ...f{1} }} "
        "}}",
        i, i + 1);
  }
  for (const auto& text :
       {doubling, repeated("{a", 100'000), "{ block(where: " + repeated("[", 100'000),
        "{ block {" + repeated(" hash", 60'000) + "} }", repeated("{a}", 201),
        "{ node(where: {_or: [" + repeated(R"({name: {_like: "a"}})", 201) + "]}) { name } }"}) {
    CHECK(code_of(ask(store, text)) == "limit-exceeded");
  }
  CHECK_THROWS_WITH(graphql::parse_json(repeated("[", 100'000)), doctest::Contains("48 deep"));
  CHECK(code_of(ask(store, "{ block { encoded_hex } }", {}, {.response_bytes = 100})) ==
        "limit-exceeded");
  CHECK(code_of(ask(store, "{ block { hash } }", {},
                    {.limit = {std::chrono::steady_clock::now()}})) == "time-limit-exceeded");
  CHECK(values(store, "{ block { height } }") == "0");
}

TEST_CASE("a mangled query is answered or refused, and nothing else") {
  query_fixture store;
  store.mine();
  const std::vector<std::string> words{"query",       "(",
                                       "$v",          ":",
                                       "bigint",      "=",
                                       "1",           ")",
                                       "{",           "block",
                                       "(",           "where",
                                       ":",           "{",
                                       "_not",        ":",
                                       "{",           "height",
                                       ":",           "{",
                                       "_in",         ":",
                                       "[",           "$v",
                                       "-1",          "]",
                                       "}",           "}",
                                       "}",           "order_by",
                                       ":",           "[",
                                       "{",           "transactions_aggregate",
                                       ":",           "{",
                                       "count",       ":",
                                       "desc",        "}",
                                       "}",           "]",
                                       "distinct_on", ":",
                                       "null",        ")",
                                       "{",           "hash",
                                       "...",         "@skip",
                                       "(",           "if",
                                       ":",           "false",
                                       ")",           "{",
                                       "header",      "}",
                                       "}",           "}"};
  std::mt19937 random{1};
  std::map<std::string, int> outcomes;
  for (int round = 0; round < 1500; ++round) {
    auto mangled = words;
    mangled[random() % words.size()] = round % 4 == 0 ? "" : words[random() % words.size()];
    ++outcomes[code_of(ask(store, fmt::to_string(fmt::join(mangled, " "))))];
  }
  CHECK(outcomes["none"] > 0);
  CHECK(outcomes["none"] + outcomes["validation-failed"] + outcomes["data-exception"] == 1500);
}

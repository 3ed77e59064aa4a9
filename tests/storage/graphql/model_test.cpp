// Random filters and orders, answered by the planner and by SQLite on plain tables.

#include <fmt/format.h>

#include "storage/core/sqlite.hpp"
#include "storage/graphql/execution/binder.hpp"
#include "tests/storage/graphql/ask.hpp"
#include "tests/storage/query/naive_model.hpp"

using namespace dovetail;
using namespace dovetail::test;

namespace {

struct plain_link {
  std::string name;
  std::string target;
  /// `{0}` is the row and `{1}` the related one.
  std::string join;
};

struct plain_entity {
  std::string table;
  std::vector<std::string> columns;
  std::vector<plain_link> links;
};

const std::map<std::string, plain_entity>& plain_entities() {
  const std::string own = "{0}.hash = {1}.transaction_hash";
  const plain_link to_transaction{"transaction", "transaction", "{0}.transaction_hash = {1}.hash"};
  const plain_link to_block{"block", "block", "{0}.block_internal_id = {1}.internal_id"};
  const std::string of_block = "{0}.internal_id = {1}.block_internal_id";
  static const std::map<std::string, plain_entity> all{
      {"transaction",
       {"tx",
        {"hash", "size_bytes", "fee_satoshis"},
        {{"inputs", "input", own},
         {"outputs", "output", own},
         {"block_inclusions", "block_transaction", own},
         {"node_validations", "node_transaction", own},
         {"signing_output", "output", own + " AND {1}.output_index = 1"}}}},
      {"input",
       {"input",
        {"outpoint_transaction_hash", "outpoint_index", "input_index", "value_satoshis"},
        {to_transaction,
         {"outpoint", "output",
          "{0}.outpoint_transaction_hash = {1}.transaction_hash AND {0}.outpoint_index = "
          "{1}.output_index"}}}},
      {"output",
       {"output",
        {"transaction_hash", "output_index", "locking_bytecode", "token_category",
         "nonfungible_token_commitment", "value_satoshis"},
        {to_transaction,
         {"spent_by", "input",
          "{1}.outpoint_transaction_hash = {0}.transaction_hash AND {1}.outpoint_index = "
          "{0}.output_index"
          " AND {1}.transaction_hash IN accepted"}}}},
      {"block",
       {"block",
        {"internal_id", "height", "hash"},
        {{"transactions", "block_transaction", of_block},
         {"accepted_by", "node_block", of_block}}}},
      {"block_transaction",
       {"block_transaction",
        {"block_internal_id", "transaction_index"},
        {to_transaction, to_block}}},
      {"node_block", {"node_block", {"block_internal_id", "node_internal_id"}, {to_block}}},
      {"node_transaction", {"node_transaction", {"node_internal_id"}, {to_transaction}}}};
  return all;
}

struct both_ways {
  std::string graphql;
  std::string sql;
};

class question_maker {
public:
  explicit question_maker(random_history& history) : history_{history} {
    const naive_model model{history};
    model.write_tables(plain_);
    plain_.execute(
        "CREATE TABLE node_block(node_internal_id, block_internal_id);"
        "CREATE TABLE node_transaction(node_internal_id, transaction_hash);"
        "CREATE TABLE accepted(hash)");
    for (const auto& [node, view] : model.views) {
      for (const int block : view.blocks) {
        plain_.run("INSERT INTO node_block VALUES(?, ?)", node, model.stored_blocks.at(block));
      }
      for (const auto& txid : view.mempool) {
        plain_.run("INSERT INTO node_transaction VALUES(?, ?)", node, txid);
      }
      if (!model.default_scope().contains(node)) continue;
      for (const auto& each : view.transactions)
        plain_.run("INSERT INTO accepted VALUES(?)", each.txid);
    }
  }

  /// Returns whether any row was expected.
  bool check_one(const std::string& name) {
    const auto& entity = plain_entities().at(name);
    const auto where = filter(entity, 0, 0);
    // Naming a node changes the scope of spends, which is tested by itself.
    if (where.graphql.find("spent_by") != std::string::npos &&
        where.graphql.find("node_internal_id") != std::string::npos)
      return false;
    // Sorting by every column shown leaves no tie that could be seen.
    auto columns = entity.columns;
    std::swap(columns.front(), columns[history_.below(columns.size())]);
    columns.resize(1 + history_.below(columns.size()));
    std::string order, sql_order;
    for (const auto& each : columns) {
      const bool down = history_.below(2) == 0;
      order += fmt::format("{{{}: {}}}", each, down ? "desc" : "asc");
      sql_order += fmt::format(",{} {}", each, down ? "DESC NULLS FIRST" : "NULLS LAST");
    }
    const auto shown = fmt::to_string(fmt::join(columns, ","));
    const bool computed = name != "output" && shown.find("satoshis") != shown.npos;
    const bool distinct = !computed && history_.below(4) == 0;
    const auto limit = history_.below(2) == 0 ? 1000 : history_.below(6);
    const auto offset = history_.below(3) / 2;
    const auto text = fmt::format(
        "{{ {}(where: {}, order_by: [{}], limit: {}, offset: {}, distinct_on: [{}]) {{ {} }} }}",
        name, where.graphql, order, limit, offset, distinct ? shown : "", shown);
    const auto expected = rows_of(
        plain_, fmt::format("SELECT {} {} FROM {} t0 WHERE {} ORDER BY {} LIMIT {} OFFSET {}",
                            distinct ? "DISTINCT" : "", shown, entity.table, where.sql,
                            sql_order.substr(1), limit, offset));
    const auto response = ask(history_.store, text, {}, {.allow_partial = true});
    CAPTURE(text);
    REQUIRE_MESSAGE(response.contains("data"), response.dump());
    std::vector<std::string> found;
    for (const auto& each : response["data"][name]) found.push_back(flattened(each, "|"));
    REQUIRE(found == expected);
    return !expected.empty();
  }

private:
  both_ways filter(const plain_entity& entity, int depth, int negations) {
    const auto choice = history_.below(depth > 3 ? 1 : 8);
    if (choice < 2) return comparison(entity, depth);
    if (choice < 5) {
      const auto& link = history_.any_of(entity.links);
      const auto& target = plain_entities().at(link.target);
      const auto inner =
          history_.below(6) == 0 ? both_ways{"{}", "true"} : filter(target, depth + 1, negations);
      const auto alias = fmt::format("t{}", depth + 1);
      // Rule V2: an output that no node in scope accepts is never unspent.
      const auto unaccepted = link.name == "spent_by" && negations % 2 == 1
                                  ? fmt::format("t{}.transaction_hash NOT IN accepted", depth)
                                  : "false";
      return {fmt::format("{{{}: {}}}", link.name, inner.graphql),
              fmt::format("({} OR EXISTS (SELECT 1 FROM {} {} WHERE {} AND {}))", unaccepted,
                          target.table, alias,
                          fmt::format(fmt::runtime(link.join), fmt::format("t{}", depth), alias),
                          inner.sql)};
    }
    const auto left = filter(entity, depth, negations + (choice == 5 ? 1 : 0));
    if (choice == 5)
      return {fmt::format("{{_not: {}}}", left.graphql), fmt::format("NOT ({})", left.sql)};
    const auto right = comparison(entity, depth);
    const auto* word = choice == 6 ? "and" : "or";
    return {fmt::format("{{_{}: [{} {}]}}", word, left.graphql, right.graphql),
            fmt::format("({} {} {})", left.sql, word, right.sql)};
  }

  both_ways comparison(const plain_entity& entity, int depth) {
    static const std::vector<both_ways> tests{{"_eq", "="}, {"_eq", "="},   {"_in", "IN"},
                                              {"_gt", ">"}, {"_lte", "<="}, {"_nin", "NOT IN"}};
    const auto& column = history_.any_of(entity.columns);
    const auto& test = history_.any_of(tests);
    const auto present = rows_of(
        plain_,
        fmt::format("SELECT DISTINCT quote({0}) FROM {1} WHERE {0} NOTNULL", column, entity.table));
    if (present.empty() || history_.below(12) == 0) {
      return {fmt::format("{{{}: {{_is_null: true}}}}", column),
              fmt::format("t{}.{} ISNULL", depth, column)};
    }
    const auto as_graphql = [](const std::string& sql) {
      return sql[0] == 'X' ? fmt::format(R"("\\x{}")", sql.substr(2, sql.size() - 3)) : sql;
    };
    const auto& one = history_.any_of(present);
    const auto& other = history_.any_of(present);
    const bool list = test.sql.ends_with("IN");
    return {fmt::format("{{{}: {{{}: {}}}}}", column, test.graphql,
                        list ? fmt::format("[{} {}]", as_graphql(one), as_graphql(other))
                             : as_graphql(one)),
            fmt::format("t{}.{} {} ({})", depth, column, test.sql,
                        list ? fmt::format("{}, {}", one, other) : one)};
  }

  random_history& history_;
  storage::database plain_{":memory:", SQLITE_OPEN_READWRITE};
};

/// The keys of the access that a plan starts from.
std::string starting_keys(const graphql::plan& route) {
  using enum graphql::plan::form;
  if (route.kind == through) return starting_keys(route.link->backwards);
  if (route.kind == either)
    return starting_keys(route.parts.at(0)) + "+" + starting_keys(route.parts.at(1));
  return fmt::format("{}({}){}", route.source->name, fmt::join(route.way->keys, ","),
                     route.sorted ? " sorted" : "");
}

}  // namespace

TEST_CASE("filters, orders and pages agree with SQL on plain tables") {
  int with_rows = 0;
  for (std::uint64_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    random_history history{seed};
    for (int step = 0; step < 50; ++step) history.step();
    question_maker questions{history};
    for (int round = 0; round < 25; ++round) {
      for (const auto& entry : plain_entities()) with_rows += questions.check_one(entry.first);
    }
  }
  CHECK(with_rows > 300);
}

TEST_CASE("plans start from the key, wherever it sits") {
  query_fixture store{2};
  const std::string on_chain =
      R"(block_inclusions: {block: {accepted_by: {node: {name: {_like: "%"}}}}})";
  const auto on_node =
      "_or: [{" + on_chain + R"(}, {node_validations: {node: {name: {_eq: "a"}}}}])";
  const std::map<std::string, std::string> expected{
      {"transaction(where: {hash: {_eq: $b}, " + on_node + "})", "transaction(hash)"},
      {"transaction(where: {inputs: {outpoint_transaction_hash: {_eq: $b}, outpoint_index: {_eq: "
       "0}}})",
       "input(outpoint_transaction_hash,outpoint_index)"},
      {"output(where: {token_category: {_eq: $b}, _not: {spent_by: {}}})",
       "output(token_category)"},
      {"output(where: {token_category: {_eq: $b}, nonfungible_token_commitment: {_eq: $b}, "
       "transaction: {" +
           on_node + "}})",
       "output(token_category,nonfungible_token_commitment)"},
      {"transaction(where: {internal_id: {_gt: 5}, " + on_node +
           ", inputs: {outpoint: {token_category: {_eq: $b}}}}, order_by: {internal_id: asc}, "
           "limit: 9)",
       "output(token_category)"},
      {"transaction(where: {_or: [{outputs: {locking_bytecode: {_eq: $b}}},"
       " {inputs: {outpoint: {locking_bytecode: {_eq: $b}}}}]})",
       "output(locking_bytecode)+output(locking_bytecode)"},
      {"output(where: {transaction: {block_inclusions: {block: {hash: {_eq: $b}}}}})",
       "block(hash)"},
      {"output(where: {value_satoshis: {_gt: 0}, transaction: {hash: {_neq: $b}, node_validations: "
       "{}}})",
       "node_transaction()"},
      {R"(block(where: {hash: {_neq: $b}, accepted_by: {node: {name: {_eq: "a"}}}}, order_by: {height: desc}))",
       "block() sorted"}};
  for (const auto& [root, keys] : expected) {
    const auto asked = graphql::prepare(
        {{"query", fmt::format("query ($b: bytea) {{ {} {{ __typename }} }}", root)},
         {"variables", {{"b", "\\x00"}}}});
    graphql::row_store rows{store.source, {}};
    CHECK(starting_keys(graphql::binder{rows}.bind_root(asked.fields[0]).rows.route) == keys);
  }
}

// What an answer means, in every presentation: the rules of docs/reference/answers.md.
#include <doctest/doctest.h>

#include "config/networks.hpp"
#include "messages/chain/script.hpp"
#include "tests/storage/graphql/ask.hpp"

using namespace dovetail;
using namespace dovetail::test;

namespace {

/// Nodes "a" and "b" share a block that pays 50 to owner 1.
struct shared_coin : query_fixture {
  shared_coin() : query_fixture{2} { follow(2, base); }

  static std::string unspent_query(const std::string& more = {}) {
    return fmt::format(
        "{{ output(where: {{locking_bytecode: {{_eq: {}}}, _not: {{spent_by: {{}}}} {}}}) {{ "
        "value_satoshis }} }}",
        bytea(owner(1)), more);
  }
  std::string unspent() { return values(*this, unspent_query()); }
  /// The manual's query.
  std::string unspent_on(const std::string& node) {
    const auto named = fmt::format(R"({{node: {{name: {{_eq: "{}"}}}}}})", node);
    return values(
        *this, unspent_query(fmt::format("transaction: {{_or: [{{block_inclusions: {{block: "
                                         "{{accepted_by: {0}}}}}}}, {{node_validations: {0}}}]}}",
                                         named)));
  }
  std::string authheads() {
    return values(*this, fmt::format("{{ transaction(where: {{hash: {{_eq: {}}}}}) {{ authchains "
                                     "{{ authchain_length }} }} }}",
                                     bytea(reward.txid())));
  }
  json address(const query::context& asked) {
    return query::address_answer(source, {to_hex(owner(1)), true}, asked);
  }
  void move_to(const char* network_name, node_id node) {
    writer.connection().run("UPDATE node SET network = ? WHERE internal_id = ?",
                            std::string_view{network_name}, node);
  }

  transaction reward = coinbase(1, {{50, owner(1)}});
  int base = mine({reward});
  transaction to_self = spending({{reward.txid(), 0}}, {{49, owner(1)}});
  transaction away = spending({{reward.txid(), 0}}, {{48, owner(2)}});
};

}  // namespace

TEST_CASE_FIXTURE(shared_coin, "V1: a node that is no longer followed does not count") {
  add_to_mempool(away, 2);
  mine({to_self});
  const int unsaved = make(base);
  follow(2, unsaved);
  CHECK(code_of(ask(*this, unspent_query())) == "incomplete-chain");
  CHECK_THROWS_AS(address({}), query::unknown_node);

  commit({.followed = {{1}}});
  CHECK(unspent() == "49");
  CHECK(authheads() == "2");
  CHECK(address({})["balance_satoshis"] == 49);
  CHECK(sql("SELECT DISTINCT node_name FROM unspent_output") == std::vector<std::string>{"a"});
  CHECK(sql("SELECT * FROM node_transaction").empty());
  CHECK(sql("SELECT * FROM node_transaction_history").empty());

  const json by_name = address(view_of(2));
  CHECK(by_name["balance_satoshis"] == 50);
  CHECK(by_name["followed"] == false);
}

TEST_CASE_FIXTURE(shared_coin, "V2: outputs that a double spend has undone are not unspent") {
  const auto second = spending({{to_self.txid(), 0}}, {{47, owner(1)}});
  const auto third = spending({{second.txid(), 0}}, {{46, owner(1)}});
  follow(2, mine({to_self, second, third}));
  CHECK(unspent() == "46");
  const int rival = make(base, {away});
  save(rival);
  follow(1, rival);
  follow(2, rival);
  CHECK(unspent().empty());
  CHECK(authheads() == "2");
}

TEST_CASE_FIXTURE(shared_coin, "V2: a spend counts only for the nodes in scope") {
  mine({away}, 2);
  SUBCASE("on a shorter branch") {
    mine();
    mine();
    CHECK(unspent() == "50");
  }
  SUBCASE("ahead on the same branch") { CHECK(unspent().empty()); }
  SUBCASE("on another network, where it must be unspent too") {
    mine();
    mine();
    move_to("bch-chipnet", 2);
    CHECK(unspent().empty());
  }
  SUBCASE("out of touch") {
    commit({.conditions = {{2, {.out_of_touch = true}}}});
    CHECK(unspent() == "50");
    commit({.conditions = {{1, {.out_of_touch = true}}}});
    CHECK(unspent().empty());
  }
  CHECK(unspent_on("a") == "50");
  CHECK(unspent_on("b").empty());
}

TEST_CASE_FIXTURE(shared_coin,
                  "V3: every answer says that its node is behind, and is still given") {
  const auto today = std::chrono::system_clock::to_time_t(std::chrono::system_clock::now());
  commit({.followed = {{1}}});
  CHECK_FALSE(ask(*this, unspent_query()).contains("extensions"));
  commit({.conditions = {
              {1, {.tip_time = today - std::int64_t{400} * 86'400, .max_tip_age_hours = 24}}}});

  const json response = ask(*this, unspent_query());
  CHECK(flattened(response["data"]) == "50");
  const json in_address = address({});
  CHECK(in_address["complete"] == true);
  for (const json& standing :
       {response["extensions"]["stale_nodes"][0], in_address,
        query::transaction_answer(source, reward.txid().hex(), {})["nodes"][0],
        query::block_answer(source, "1", {})["nodes"][0]}) {
    CHECK(standing["behind"] == true);
    CHECK(standing["tip_age_seconds"].get<std::int64_t>() / 86'400 == 400);
  }
  CHECK(sql("SELECT count(*) FROM unspent_output WHERE height = 1") ==
        std::vector<std::string>{"1"});
  CHECK(notices.at(0).find("behind") != std::string::npos);
}

TEST_CASE_FIXTURE(shared_coin, "V5: a list that was cut says so") {
  const auto cuts = [&](const std::string& text) {
    return ask(*this, text).value("extensions", json::object()).value("cut_lists", json::array());
  };
  const auto wide =
      spending({{reward.txid(), 0}}, std::vector<transaction_output>(5000, {1, owner(1)}));
  mine({wide});
  CHECK(cuts(unspent_query()).empty());
  mine({coinbase(2, {{50, owner(1)}})});
  CHECK(cuts(unspent_query()) == json::parse(R"([{"path": "$.output", "rows": 5000}])"));
  CHECK(cuts("{ output(limit: 9000) { output_index } }").size() == 1);
  CHECK(cuts("{ output(limit: 10) { output_index } }").empty());
  mine({spending({{wide.txid(), 0}}, std::vector<transaction_output>(5001, {0, owner(2)}))});
  CHECK(cuts("{ transaction { outputs { output_index } } }")[0]["path"] == "$.transaction.outputs");
}

TEST_CASE_FIXTURE(shared_coin, "a node's name that is mistyped is pointed out") {
  const json response =
      ask(*this, R"({ block(where: {accepted_by: {node: {name: {_eq: "typo"}}}}) { height } })");
  CHECK(response["extensions"]["unknown_nodes"] == json::array({"typo"}));
}

TEST_CASE_FIXTURE(shared_coin, "oddities: each coin is what a node would say") {
  SUBCASE("a repeated coinbase is one coin, of the later height") {
    mine();
    mine({reward});
    const json answer = address(view_of(1));
    CHECK(answer["balance_satoshis"] == 50);
    CHECK(answer["unspent_outputs"][0]["height"] == 3);
    CHECK(sql("SELECT height FROM unspent_output WHERE node_name = 'a' AND locking_bytecode = " +
              literal(owner(1))) == std::vector<std::string>{"3"});
  }
  SUBCASE("tokens in a script that cannot be spent are not in the supply") {
    const token_view seven{reward.txid(), 7};
    mine({spending({{reward.txid(), 0}},
                   {token_output(seven, owner(1)), token_output(seven, bytes{op_return}),
                    token_output(seven, bytes(script_bytes_max + 1, 0x51))})});
    CHECK(query::token_answer(source, reward.txid().hex(),
                              view_of(1))["supply"]["fungible_token_amount"] == 7);
    CHECK(sql("SELECT output_index FROM unspent_output WHERE token_category NOTNULL ORDER BY 1") ==
          std::vector<std::string>{"0", "1"});
  }
  SUBCASE("a token prefix before activation, or on another family, is plain script") {
    mine({spending({{reward.txid(), 0}}, {token_output({reward.txid(), 7}, owner(1))})});
    REQUIRE(address(view_of(1))["token_count"] == 1);
    for (const char* name : {"bch-chipnet", "ltc-regtest"}) {
      writer.register_node(name, *config::find_network(name));
      move_to(name, 1);
      CHECK(address(view_of(1))["balance_satoshis"] == 0);
      CHECK_THROWS_AS(query::token_answer(source, reward.txid().hex(), view_of(1)),
                      query::not_found);
      CHECK(sql("SELECT * FROM output WHERE token_category NOTNULL").empty());
    }
  }
}

TEST_CASE_FIXTURE(shared_coin, "opcodes and script types are those of the network") {
  const auto value = [&](const std::string& call) { return sql("SELECT " + call).at(0); };
  CHECK(
      value("disassemble(x'6566898a8d8e9899')") ==
      "OP_BEGIN OP_UNTIL OP_DEFINE OP_INVOKE OP_LSHIFTNUM OP_RSHIFTNUM OP_LSHIFTBIN OP_RSHIFTBIN");
  CHECK(value("disassemble(x'65ba', 'btc-mainnet')") == "OP_VERIF OP_CHECKSIGADD");
  CHECK(value("script_type(x'51024e73', 'btc-mainnet')") == "p2a");
  CHECK(value("script_type(x'51024e73')") == "p2s");
  CHECK(value(fmt::format("script_type(x'5820{:064}', 'ltc-mainnet')", 0)) == "mweb_hogaddr");
}

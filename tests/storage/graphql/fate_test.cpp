// What the commands, the page, SQL, GraphQL and Electrum say of one payment. They must all agree.

#include <fmt/format.h>

#include "config/networks.hpp"
#include "messages/chain/address.hpp"
#include "messages/chain/script.hpp"
#include "storage/answers/search.hpp"
#include "storage/core/node_reader.hpp"
#include "storage/electrum/answers.hpp"
#include "storage/sql/install.hpp"
#include "tests/storage/graphql/ask.hpp"

namespace dovetail::test {
namespace {

using rows = std::vector<std::string>;

struct payment_store : query_fixture {
  explicit payment_store(int nodes = 1) : query_fixture{nodes}, fork{mine({funds})} {
    for (node_id node = 2; node <= nodes; ++node) follow(node, fork);
  }

  json about(const transaction& subject, node_id node = 1) {
    return query::transaction_answer(source, subject.txid().hex(), view_of(node));
  }

  /// Electrum's `transaction.get`, or its error.
  std::string from_electrum(const transaction& subject, node_id node) {
    // The fixture never says that its node has caught up.
    const serving_terms terms{
        .node = node, .net = *config::find_network("bch-regtest"), .allow_partial = true};
    served_chain chain{source, terms};
    electrum::request asked;
    asked.hash = subject.txid();
    json_text out;
    try {
      electrum::write_transaction(chain, asked, out);
    } catch (const electrum::failure& refused) {
      return refused.what();
    }
    return out.take();
  }

  void check_status(const transaction& subject, const std::string& status,
                    const std::optional<transaction>& rival = {}, node_id node = 1) {
    const hash256 txid = subject.txid();
    const std::string expected = status + "|" + (rival ? rival->txid().hex() : "NULL");
    const auto pair_in = [](const json& standing) {
      return flattened(json::array({standing["status"], standing["replaced_by"]}), "|");
    };
    CHECK(pair_in(about(subject, node)["nodes"][0]) == expected);
    CHECK(pair_in(query::search_answer(source, {txid.hex()},
                                       view_of(node))["transaction"]["nodes"][0]) == expected);
    CHECK(sql(fmt::format("SELECT status, replaced_by FROM transaction_status"
                          " WHERE transaction_hash = {} AND node_name = '{}'",
                          literal(txid), name_of(node))) == rows{expected});
    const std::string fields = fmt::format(
        "{{ transaction_status(where: {{node_internal_id: {{_eq: {}}}, transaction_hash: {{_eq: "
        "{}}}}}) {{ status replaced_by }} }}",
        node, bytea(txid));
    CHECK(flattened(ask(*this, fields)["data"], "|") == expected);
    const std::string said = from_electrum(subject, node);
    CHECK((said.find("replaced by " + (rival ? rival->txid().hex() : "")) != said.npos) ==
          rival.has_value());
  }

  /// With `is_default`, a question that names no node must give these bytes too.
  void check_bytes(const transaction& subject, node_id node = 1, bool is_default = true) {
    const bytes raw = subject.serialize();
    const std::string expected = fmt::format("{}|{}", raw.size(), to_hex(raw));
    const hash256 txid = subject.txid();
    const auto by_graphql = [&](const std::string& filter) {
      return flattened(
          ask(*this,
              fmt::format(
                  "{{ transaction(where: {{hash: {{_eq: {}}} {}}}) {{ size_bytes encoded_hex }} }}",
                  bytea(txid), filter))["data"],
          "|");
    };
    CHECK(about(subject, node)["size_bytes"] == raw.size());
    CHECK(from_electrum(subject, node) == '"' + to_hex(raw) + '"');
    CHECK(sql(fmt::format("SELECT size_bytes, raw FROM transaction_status WHERE transaction_hash = "
                          "{} AND node_name = '{}'",
                          literal(txid), name_of(node))) == rows{expected});
    CHECK(by_graphql(fmt::format("statuses: {{node: {{name: {{_eq: \"{}\"}}}}}}", name_of(node))) ==
          expected);
    if (!is_default) return;
    CHECK(*query::locate_transaction(source, txid.hex(), {}).raw == raw);
    CHECK(sql("SELECT size_bytes, raw FROM tx WHERE hash = " + literal(txid)) == rows{expected});
    CHECK(sql("SELECT size_bytes, raw FROM tx WHERE +hash = " + literal(txid)) == rows{expected});
    CHECK(by_graphql("") == expected);
    check_witnesses(subject);
  }

  void check_witnesses(const transaction& subject) {
    const bytes raw = subject.serialize();
    const std::size_t weight = 3 * subject.serialize_stripped().size() + raw.size();
    std::string expected = fmt::format("{}|{}|{}", weight, (weight + 3) / 4, sha256d(raw).hex());
    for (const bytes& item : subject.inputs.at(0).witness) expected += '|' + to_hex(item);
    const json answer =
        ask(*this, fmt::format("{{ transaction(where: {{hash: {{_eq: {}}}}}) {{"
                               " weight virtual_size witness_hash inputs {{ witness }} }} }}",
                               bytea(subject.txid())))["data"];
    CHECK(answer["transaction"][0]["inputs"][0]["witness"].is_array());
    if (subject.inputs[0].witness.empty()) return;
    CHECK(flattened(answer, "|") == expected);
    CHECK(sql("SELECT weight, virtual_size, witness_hash, (SELECT group_concat(value, '|') FROM"
              " json_each(witness)) FROM input JOIN tx ON hash = transaction_hash WHERE hash = " +
              literal(subject.txid())) == rows{expected});
  }

  void check_fee(const transaction& subject, const std::string& expected) {
    CHECK(flattened(about(subject)["fee_satoshis"]) == expected);
    CHECK(sql("SELECT fee_satoshis FROM tx WHERE hash = " + literal(subject.txid())) ==
          rows{expected});
    CHECK(notices.size() == (expected == "NULL" ? 1 : 0));
    CHECK(values(*this,
                 fmt::format("{{ transaction(where: {{hash: {{_eq: {}}}}}) {{ fee_satoshis }} }}",
                             bytea(subject.txid()))) == expected);
  }

  void move_to(const char* network, node_id node = 1) {
    storage::write_network(writer.connection(), *config::find_network(network));
    writer.connection().run("UPDATE node SET network = ? WHERE internal_id = ?",
                            std::string_view{network}, node);
  }

  transaction funds = coinbase(1, {{100'000, owner(1)}, {100'000, owner(1)}});
  int fork;
  transaction paid = spending({{funds.txid(), 0}}, {{90'000, owner(2)}});
  transaction child = spending({{paid.txid(), 0}}, {{80'000, owner(3)}});
  transaction rival = spending({{funds.txid(), 0}}, {{70'000, owner(4)}});
};

transaction with_witness(transaction plain, std::size_t size) {
  plain.inputs[0].witness = {bytes(size, 1)};
  return plain;
}

}  // namespace

TEST_CASE_FIXTURE(payment_store,
                  "M6: a mined payment whose rival wins a reorganisation is replaced") {
  mine({paid});
  const int first_tip = mine({child});
  check_status(paid, "mined");
  follow(1, fork);
  check_status(paid, "absent");

  SUBCASE("in a block") { mine({rival}); }
  SUBCASE("in the mempool") { add_to_mempool(rival); }
  check_status(paid, "replaced", rival);
  check_status(child, "replaced", rival);
  CHECK(
      values(
          *this,
          R"({ transaction_status_aggregate(where: {status: {_eq: "replaced"}}) { aggregate { count } } })") ==
      "2");
  CHECK(sql("SELECT count(*) FROM tx JOIN transaction_status ON transaction_hash = hash WHERE "
            "status = 'replaced'") == rows{"2"});

  follow(1, first_tip);
  check_status(child, "mined");
  check_status(rival, "replaced", paid);
}

TEST_CASE_FIXTURE(payment_store, "M6: a payment is replaced only by the rival that stands now") {
  add_to_mempool(paid);
  add_to_mempool(child);
  mine({rival});
  check_status(child, "replaced", rival);
  follow(1, fork);
  check_status(paid, "absent");
  check_status(child, "absent");

  const transaction third = spending({{funds.txid(), 0}}, {{60'000, owner(5)}});
  add_to_mempool(third);
  for (const transaction& lost : {paid, child, rival}) check_status(lost, "replaced", third);
}

TEST_CASE("M6: each node has its own rival, and another network's spend is none") {
  payment_store store{2};
  store.mine({store.paid}, 1);
  store.mine({store.rival}, 2);
  store.check_status(store.paid, "mined", {}, 1);
  store.check_status(store.paid, "replaced", store.rival, 2);
  store.move_to("btc-regtest", 2);
  CHECK(store.about(store.paid, 2)["nodes"][0]["status"] == "absent");
}

TEST_CASE_FIXTURE(payment_store, "M6: a txid has the witness of the copy in the view") {
  const int stale = mine({with_witness(paid, 10)});
  const json id = about(paid)["internal_id"];
  follow(1, fork);
  add_to_mempool(with_witness(paid, 20));
  check_bytes(with_witness(paid, 20));
  const int winner = mine({with_witness(paid, 3'000)});
  check_bytes(with_witness(paid, 3'000));
  // The id stays with the first copy, whichever way the transaction is reached.
  CHECK(
      values(*this, fmt::format("{{ block(where: {{hash: {{_eq: {}}}}}) {{ transactions(offset: 1) "
                                "{{ transaction_internal_id transaction {{ internal_id }} }} }} }}",
                                bytea(blocks[winner].hash))) == fmt::format("{0} {0}", id.dump()));
  follow(1, stale);
  check_bytes(with_witness(paid, 10));
}

TEST_CASE("M6: of two nodes with different witnesses, the one that is named or leads decides") {
  payment_store store{2};
  store.mine({with_witness(store.paid, 10)}, 1);
  store.mine({with_witness(store.paid, 20)}, 2);
  store.mine({}, 2);
  store.check_bytes(with_witness(store.paid, 10), 1, false);
  store.check_bytes(with_witness(store.paid, 20), 2);
}

TEST_CASE_FIXTURE(payment_store,
                  "a child that comes before its parent has no fee, and then its true one") {
  SUBCASE("narrow") {}
  SUBCASE("wide enough to be kept") { child.inputs[0].unlocking_bytecode.resize(5'000); }
  add_to_mempool(child);
  check_fee(child, "NULL");
  add_to_mempool(paid);
  check_fee(child, "10000");
}

TEST_CASE_FIXTURE(payment_store,
                  "MWEB: a peg-in's fee is unknown, and a peg-out is marked until it matures") {
  const auto pegin = spending({{funds.txid(), 0}}, {{96'740, witness_script(9, bytes(32, 1))}});
  auto hogex = spending({{pegin.txid(), 0}},
                        {{50'000, witness_script(8, bytes(32, 2))}, {42'840, owner(6)}});
  hogex.is_hogex = true;
  const auto plain = spending({{funds.txid(), 1}}, {{1, owner(7)}, {99'000, owner(6)}});
  const int block = mine({plain, pegin, hogex});
  // On other networks that script is nothing special.
  check_fee(pegin, "3260");
  move_to("ltc-regtest");
  check_fee(pegin, "NULL");
  CHECK(about(pegin)["transparent_fee_satoshis"] == 3'260);
  CHECK(about(pegin)["outputs"][0]["address"].is_null());
  check_fee(hogex, "3900");
  CHECK(values(*this, fmt::format("{{ block(where: {{hash: {{_eq: {}}}}}) {{ fee_satoshis }} }}",
                                  bytea(blocks[block].hash))) ==
        std::to_string(999 + 3'260 + 3'900));

  for (int confirmations = 1; confirmations <= 6; ++confirmations, mine()) {
    CAPTURE(confirmations);
    const bool is_immature = confirmations < 6;
    CHECK(about(hogex)["nodes"][0]["is_immature"] == is_immature);
    CHECK(about(hogex)["outputs"][0]["is_pegout"] == false);
    CHECK(about(hogex)["outputs"][1]["is_pegout"] == true);
    const json held = query::address_answer(source, {to_hex(owner(6)), true}, view_of(1));
    CHECK(held["immature_satoshis"] == (is_immature ? 42'840 : 0));
    CHECK(held["unspent_outputs"][0]["is_pegout"] == true);
    CHECK(held["unspent_outputs"][0]["is_immature"] == is_immature);
    CHECK(held["unspent_outputs"][1]["is_pegout"] == false);
    CHECK(sql("SELECT is_pegout, is_immature FROM unspent_output WHERE locking_bytecode = " +
              literal(owner(6))) == rows{"0|0", is_immature ? "1|1" : "1|0"});
    CHECK(sql("SELECT is_pegout FROM output WHERE transaction_hash = " + literal(hogex.txid())) ==
          rows{"0", "1"});
    CHECK(values(*this, fmt::format("{{ output(where: {{locking_bytecode: {{_eq: {}}}}}) {{ "
                                    "is_pegout is_immature }} }}",
                                    bytea(owner(6)))) ==
          fmt::format("false false true {}", is_immature));
  }
}

TEST_CASE_FIXTURE(payment_store, "a coinbase is immature until it has 101 confirmations") {
  const auto immature = [&] {
    return query::address_answer(source, {to_hex(owner(1)), true}, view_of(1))["immature_satoshis"];
  };
  for (int confirmations = 1; confirmations < 100; ++confirmations) mine();
  CHECK(immature() == 200'000);
  mine();
  CHECK(immature() == 0);
}

TEST_CASE("an address that never appears on the chain is not called mistyped") {
  const std::string keys(112, 'q');
  CHECK_THROWS_WITH(address_to_script("ltcmweb1" + keys, *config::find_network("ltc-mainnet")),
                    doctest::Contains("MWEB addresses are not indexed"));
  CHECK_THROWS_WITH(address_to_script("sp1" + keys, *config::find_network("btc-mainnet")),
                    doctest::Contains("silent payment addresses are not indexed"));
}

TEST_CASE_FIXTURE(payment_store, "a block's weight counts a witness at a quarter") {
  transaction witnessed = paid;
  witnessed.inputs[0].witness = {bytes(71, 1), {}};
  block mined = blocks[mine({witnessed})].content;
  const std::size_t size = mined.serialize().size();
  check_witnesses(witnessed);
  mined.transactions[1].inputs[0].witness.clear();
  CHECK(values(*this, "{ block(where: {height: {_eq: 2}}) { weight } }") ==
        std::to_string(3 * mined.serialize().size() + size));
  CHECK(code_of(ask(*this, "{ input(where: {witness: {_is_null: true}}) { witness } }")) ==
        "validation-failed");
}

TEST_CASE_FIXTURE(payment_store, "M5: SQL says when a total lacks blocks, and refuses a program") {
  const std::string balance =
      "SELECT sum(value_satoshis) FROM unspent_output WHERE locking_bytecode = " +
      literal(owner(1));
  int tip = make(fork, {paid});
  follow(1, tip);
  SUBCASE("to a person, in a notice") {
    for (const std::string& total :
         {balance, "SELECT count(*) FROM output WHERE locking_bytecode = " + literal(owner(2))}) {
      sql(total);
      REQUIRE(notices.size() == 1);
      CHECK(notices[0].find("missing blocks 2") != std::string::npos);
    }
  }
  SUBCASE("to a program, in an error") {
    query::install_sql(writer.connection().handle(), [](const std::string&) {}, {});
    // The newest block is only late.
    CHECK(sql(balance) == rows{"200000"});
    for (int count = 0; count < 6; ++count) mine();
    CHECK_THROWS_WITH(sql(balance), doctest::Contains("lacks blocks 2"));
    CHECK_THROWS_WITH(sql("SELECT * FROM authchain(" + literal(funds.txid()) + ")"),
                      doctest::Contains("allow_partial"));
    sql("SELECT allow_partial(1)");
    CHECK(sql(balance) == rows{"200000"});
    sql("SELECT allow_partial(0)");
    save(tip);
    CHECK(sql(balance) == rows{"100000"});
  }
}

}  // namespace dovetail::test

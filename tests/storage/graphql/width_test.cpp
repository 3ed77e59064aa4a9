// Work must grow with a transaction's width, and not with its square.

#include <fmt/format.h>

#include <random>

#include "messages/chain/script.hpp"
#include "storage/core/sqlite.hpp"
#include "storage/read/reader/wide_copies.hpp"
#include "storage/read/reader/work.hpp"
#include "tests/storage/graphql/ask.hpp"

namespace dovetail::test {
namespace {

bytes numbered(std::uint32_t number) {
  bytes text(16, 7);
  byte_writer{text}.u32(number);
  return text;
}

/// One transaction fans out, and another spends all of that and fans out again. Each output has a
/// script and an NFT of its own.
struct wide_store : query_fixture {
  explicit wide_store(std::uint32_t width) {
    const transaction source = coinbase(1, {{1'000'000, owner(1)}});
    category = source.txid();
    std::vector<transaction_output> outputs;
    std::vector<outpoint> points;
    for (std::uint32_t at = 0; at < width; ++at) {
      const bytes mark = numbered(at);
      outputs.push_back(token_output(
          {.category = category, .capability = nft_capability::none, .commitment = mark},
          p2pkh_script(mark)));
    }
    const transaction fan = spending({{category, 0}}, outputs);
    payer = fan.txid();
    for (std::uint32_t at = width; at-- > 0;) points.push_back({payer, at});
    const transaction sweep = spending(points, outputs);
    spender = sweep.txid();
    mine({source, fan});
    mine({sweep});
  }

  std::string filled(const std::string& text, std::string (*write)(const hash256&)) const {
    return fmt::format(fmt::runtime(text), fmt::arg("payer", write(payer)),
                       fmt::arg("spender", write(spender)), fmt::arg("category", write(category)));
  }

  hash256 category;
  hash256 payer;
  hash256 spender;
};

struct two_widths {
  void check_linear(const std::function<void(wide_store&)>& question) {
    const auto work_of = [&](wide_store& store) {
      const std::int64_t before = query::work_done();
      question(store);
      return query::work_done() - before;
    };
    CHECK(work_of(wider) < 5 * work_of(wide));
  }

  wide_store wide{80};
  wide_store wider{320};
};

TEST_CASE_FIXTURE(two_widths, "GraphQL's work is linear in a transaction's width") {
  for (const std::string text : {
           R"(output(where: {{token_category: {{_eq: {category}}}, _not: {{spent_by: {{}}}},
                transaction: {{block_inclusions: {{block: {{accepted_by: {{}}}}}}}}}})
                {{ output_index }})",
           R"(output(where: {{transaction_hash: {{_eq: {payer}}}}}) {{ spent_by {{ input_index
                transaction {{ fee_satoshis input_value_satoshis output_count }} }} }})",
           R"(transaction(where: {{hash: {{_eq: {spender}}}}}) {{ inputs {{ value_satoshis
                outpoint {{ transaction {{ outputs_aggregate {{ aggregate {{ count }} }}
                data_carrier_outputs {{ output_index }} }} }} }} }})",
           R"(output(where: {{token_category: {{_eq: {category}}},
                _not: {{transaction: {{inputs: {{sequence_number: {{_eq: 5}}}}}}}}}})
                {{ output_index }})",
           R"(output(where: {{token_category: {{_eq: {category}}}}},
                order_by: {{transaction: {{inputs_aggregate: {{count: desc}}}}}})
                {{ output_index }})",
           R"(transaction(where: {{inputs: {{outpoint: {{token_category: {{_eq: {category}}}}}}}}})
                {{ hash }})",
       }) {
    CAPTURE(text);
    check_linear([&](wide_store& store) {
      CHECK(values(store, "{" + store.filled(text, bytea) + "}") != "");
    });
  }
}

TEST_CASE_FIXTURE(two_widths, "a remembered relation gives each row its own parent's answer") {
  const std::string found = values(wide, wide.filled(R"({{ output(limit: 6,
      where: {{token_category: {{_eq: {category}}}}}, order_by: {{output_index: asc}})
      {{ transaction {{ fee_satoshis inputs_aggregate {{ aggregate {{ count }} }} }} }} }})",
                                                     bytea));
  CHECK(found == "936000 1 0 80 936000 1 0 80 936000 1 0 80");
}

TEST_CASE_FIXTURE(two_widths, "a join's work is linear in a transaction's width") {
  for (const std::string text : {
           "input JOIN output ON output.transaction_hash = outpoint_transaction_hash"
           " AND output_index = outpoint_index WHERE input.transaction_hash = {spender}",
           "output CROSS JOIN input ON output.transaction_hash = outpoint_transaction_hash"
           " AND output_index = outpoint_index AND input.value_satoshis > 0"
           " WHERE output.transaction_hash = {payer}",
           "input CROSS JOIN tx ON hash = input.transaction_hash CROSS JOIN block_transaction AS b"
           " ON b.transaction_hash = hash WHERE input.transaction_hash = {spender}"
           " AND fee_satoshis = 0",
           "output AS a CROSS JOIN output AS b USING (locking_bytecode)"
           " WHERE a.transaction_hash = {payer} AND b.transaction_hash = {spender}",
           "output AS a CROSS JOIN output AS b USING (token_category, nonfungible_token_commitment)"
           " WHERE a.transaction_hash = {payer} AND +b.transaction_hash = {spender}",
       }) {
    CAPTURE(text);
    check_linear([&](wide_store& store) {
      const auto count = store.sql("SELECT count(*) FROM " + store.filled(text, literal));
      CHECK(count[0] == (&store == &wide ? "80" : "320"));
    });
  }
}

TEST_CASE("searches of a wide transaction agree with a pass over it, before and after sorting") {
  std::mt19937 random{3};
  const auto some_hash = [&] { return sha256(numbered(random() % 4)); };
  const auto some_script = [&] {
    return bytes(random() % 4, static_cast<std::uint8_t>(random() % 3));
  };
  transaction made;
  for (int at = 0; at < 100; ++at) {
    made.inputs.push_back({{some_hash(), static_cast<std::uint32_t>(random() % 20)}});
    const bytes commitment = some_script();
    token_view token{.category = some_hash(), .amount = 1};
    if (at % 3 == 0)
      token = {
          .category = some_hash(), .capability = nft_capability::none, .commitment = commitment};
    made.outputs.push_back(at % 4 == 0 ? transaction_output{1, some_script()}
                                       : token_output(token, some_script()));
  }
  const query::shared_view view{made.serialize(), [](transaction_view&) {}};
  for (int round = 0; round < 300; ++round) {
    const hash256 hash = some_hash();
    const auto index = round % 2 == 0 ? std::optional<std::uint32_t>{random() % 22} : std::nullopt;
    auto match = round % 2 == 0 ? query::output_match::prefix(some_script())
                                : query::output_match::script(some_script());
    if (round % 3 != 0) match.category = hash;
    if (round % 3 == 1) match.commitment = some_script();
    query::shared_view::indexes inputs;
    query::shared_view::indexes outputs;
    for (std::uint32_t at = 0; at < made.inputs.size(); ++at) {
      const outpoint& point = made.inputs[at].previous;
      if (point == outpoint{hash, index.value_or(point.index)}) inputs.push_back(at);
      if (match.matches(view.outputs()[at])) outputs.push_back(at);
    }
    REQUIRE((view.inputs_spending(hash, index) == inputs));
    REQUIRE((view.outputs_matching(match) == outputs));
  }
}

TEST_CASE("a block's transactions are looked up in the index only for their ids") {
  query_fixture store;
  store.mine();
  sqlite3* const handle = store.writer.connection().handle();
  const auto index_reads = [&](const std::string& fields) {
    int reads = 0;
    const auto count = [](unsigned, void* counter, void*, void* sql) {
      const std::string_view text = static_cast<const char*>(sql);
      if (text.find("index_page") != text.npos) ++*static_cast<int*>(counter);
      return 0;
    };
    sqlite3_trace_v2(handle, SQLITE_TRACE_STMT, count, &reads);
    values(store, "{ block { transactions { transaction { " + fields + " } } } }");
    sqlite3_trace_v2(handle, 0, nullptr, nullptr);
    return reads;
  };
  CHECK(index_reads("internal_id") > 0);
  CHECK(index_reads("hash fee_satoshis size_bytes") == 0);
}

TEST_CASE("the wide transactions that are kept are those used last, within a limit") {
  transaction made = spending({outpoint::null()}, {});
  made.inputs[0].unlocking_bytecode.resize(query::wide_copies::bytes_max / 10);
  const query::shared_view view{made.serialize(), [](transaction_view&) {}};
  query::wide_copies kept;
  for (query::transaction_id id = 1; id <= 12; ++id) {
    kept.add({{.id = id, .view = view}});
    CHECK(kept.find(1) != nullptr);
  }
  CHECK(kept.find(4) == nullptr);
  CHECK(kept.find(5) != nullptr);
}

}  // namespace
}  // namespace dovetail::test

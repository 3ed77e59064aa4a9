// Published vectors and real blocks, through the store and SQL.

#include <fmt/format.h>

#include "tests/storage/query/fixture.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {
namespace {

json vectors(const std::string& name) { return json::parse(read_chain_data(name)); }

std::string text_at(const json& object, const char* key) {
  return object.at(key).get<std::string>();
}

/// The token columns of `output`, from a vector's description of a token.
std::string token_columns(const json& token) {
  const bool nft = token.contains("nft");
  return fmt::format("{}|{}|{}|{}", text_at(token, "category"), token.value("amount", "0"),
                     nft ? text_at(token["nft"], "capability") : "NULL",
                     nft ? token["nft"].value("commitment", "") : "NULL");
}

std::string stored_token(query_fixture& store, const hash256& txid, const std::string& category,
                         std::size_t index) {
  // The plus keeps SQLite from using the txid, so that the category's key has to find the row.
  return store
      .sql(fmt::format("SELECT token_category, fungible_token_amount, nonfungible_token_capability,"
                       " nonfungible_token_commitment, locking_bytecode FROM output WHERE"
                       " token_category = x'{}' AND +transaction_hash = {} AND output_index = {}",
                       category, literal(txid), index))
      .at(0);
}

std::string bytecode_of(query_fixture& store, const std::string& address, const std::string& net) {
  return store.sql(fmt::format("SELECT address_to_bytecode('{}', '{}')", address, net)).at(0);
}

}  // namespace

TEST_CASE("token prefixes come out of the output table as the vectors have them") {
  if (!have_chain_data()) return;
  query_fixture store;
  std::uint32_t tag = 0;
  for (const auto& vector : vectors("vectors/cashtokens-prefix-valid.json")) {
    const auto made = coinbase(++tag, {{1, hex(text_at(vector, "prefix") + "51")}});
    store.mine({made});
    CHECK(stored_token(store, made.txid(), text_at(vector["data"], "category"), 0) ==
          token_columns(vector["data"]) + "|51");
  }
  for (const auto& vector : vectors("vectors/cashtokens-prefix-invalid.json")) {
    const bytes script = hex(vector.get<std::string>());
    store.mine({coinbase(++tag, {{1, script}})});
    CHECK(store
              .sql(fmt::format("SELECT token_category FROM output WHERE locking_bytecode = {}",
                               literal(script)))
              .at(0) == "NULL");
  }
  CHECK(tag > 80);
}

TEST_CASE("real token transactions decode as their sources say") {
  if (!have_chain_data()) return;
  query_fixture store;
  for (const char* name : {"bch-chipnet-a0152b14", "bch-main-4ff16da9", "bch-tokens-366482c4"}) {
    const bytes raw = read_chain_data(fmt::format("txs/{}.tx", name));
    const auto real = transaction::copy_of(transaction_view{raw});
    store.add_to_mempool(real);
    for (const auto& output : vectors(fmt::format("txs/{}.tokens.json", name))) {
      CHECK(stored_token(store, real.txid(), text_at(output["token"], "category"),
                         output["output"]) == fmt::format("{}|{}", token_columns(output["token"]),
                                                          text_at(output, "locking_bytecode")));
    }
  }
}

TEST_CASE("the address functions agree with the vectors in both directions") {
  if (!have_chain_data()) return;
  query_fixture store;
  for (const std::string family : {"bch", "btc", "ltc"}) {
    const std::map<std::string, std::string> renamed{
        {"main", "mainnet"}, {"test", family == "ltc" ? "testnet" : "testnet3"}};
    for (const auto& vector : vectors(fmt::format("vectors/{}-addresses-valid.json", family))) {
      const std::string chain = text_at(vector, "chain");
      const auto net =
          fmt::format("{}-{}", family, renamed.contains(chain) ? renamed.at(chain) : chain);
      CHECK(bytecode_of(store, text_at(vector, "address"), net) == text_at(vector, "script"));
      const auto printed = store.sql(
          fmt::format("SELECT bytecode_to_address(x'{}', '{}')", text_at(vector, "script"), net));
      CHECK(bytecode_of(store, printed.at(0), net) == text_at(vector, "script"));
    }
    for (const auto& vector : vectors(fmt::format("vectors/{}-addresses-invalid.json", family))) {
      CHECK_THROWS_WITH(bytecode_of(store, vector, fmt::format("{}-mainnet", family)),
                        doctest::Contains("address_to_bytecode: "));
    }
  }
}

TEST_CASE("the first payment, at height 170, reads as history has it") {
  if (!have_chain_data()) return;
  storage::writer writer{":memory:"};
  const auto raws = read_block_run("chains/btc-bch-main-0-2999.blk");
  storage::write_batch batch{.chains = {{writer.register_node("a", "btc-mainnet")}}};
  for (block_height height = 0; height <= 200; ++height) {
    batch.chains[0].hashes.push_back(block_hash(raws[height]));
    batch.blocks.push_back(
        storage::prepare_block(std::make_shared<const bytes>(raws[height]), height));
  }
  writer.commit(batch, {});
  query::reader source{writer.connection()};
  json answer = query::transaction_answer(
      source, "f4184fc596403b9d638783cf57adfe4c75c605f6356fbc91338530e9831e9e16", {});
  CHECK(answer["nodes"][0]["height"] == 170);
  CHECK(answer["fee_satoshis"] == 0);
  CHECK(answer["inputs"][0]["value_satoshis"] == 5'000'000'000);
  CHECK(answer["outputs"][0]["spent_by"].empty());
  CHECK(answer["outputs"][1]["spent_by"].size() == 1);
}

}  // namespace dovetail::test

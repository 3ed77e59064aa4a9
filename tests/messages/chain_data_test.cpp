// Real blocks, transactions and traffic, against the values in the data's own README and tables.

#include <doctest/doctest.h>

#include <boost/algorithm/string/split.hpp>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <regex>

#include "config/networks.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"
#include "messages/chain/token.hpp"
#include "messages/p2p/frame.hpp"
#include "messages/p2p/payloads.hpp"
#include "tests/support/chain_data.hpp"

using namespace dovetail;

namespace {

using table_row = std::vector<std::string>;

std::vector<table_row> read_table(const std::filesystem::path& name, char separator) {
  std::ifstream file{test::chain_data_path(name)};
  std::vector<table_row> rows;
  for (std::string line; std::getline(file, line);) {
    boost::split(rows.emplace_back(), line, [separator](char c) { return c == separator; });
    for (std::string& cell : rows.back()) cell = std::string{trim(cell)};
  }
  return rows;
}

/// The README's rows for `folder`, starting at the file's name. No file may be without one.
std::vector<table_row> readme_rows(const std::string& folder, const std::string& extension) {
  std::vector<table_row> rows;
  for (const table_row& row : read_table("README.md", '|')) {
    if (row.size() < 3 || !row[1].starts_with(folder + "/") ||
        row[1].find(extension) == std::string::npos)
      continue;
    rows.emplace_back(row.begin() + 1, row.end());
  }
  std::size_t files = 0;
  for (const auto& entry : std::filesystem::directory_iterator{test::chain_data_path(folder)}) {
    files += entry.path().extension() == extension ? 1 : 0;
  }
  REQUIRE(files > 0);
  REQUIRE(rows.size() == files);
  return rows;
}

/// The number in front of `phrase`, or 0.
std::size_t noted_number(const std::string& notes, const std::string& phrase) {
  std::smatch match;
  return std::regex_search(notes, match, std::regex{"([0-9]+) " + phrase}) ? stoul(match[1]) : 0;
}

struct chain_totals {
  std::size_t transactions = 0;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  std::int64_t value = 0;
  std::size_t with_witness = 0;

  void add(const transaction_view& tx) {
    ++transactions;
    inputs += tx.inputs().size();
    outputs += tx.outputs().size();
    for (const output_view& output : tx.outputs()) value += output.value;
    with_witness += tx.has_witness() ? 1 : 0;
  }

  /// Returns the size of the block's extension.
  std::size_t add_block(byte_view raw) {
    block_view view{raw};
    for (transaction_view tx; view.next(tx);) add(tx);
    CHECK(check_block(raw).size() == view.transaction_count());
    return view.extension().size();
  }

  /// The columns for inputs, outputs and value start at `first`.
  void check(const table_row& row, std::size_t first) const {
    CHECK(inputs == std::stoul(row.at(first)));
    CHECK(outputs == std::stoul(row.at(first + 1)));
    CHECK(value == std::stoll(row.at(first + 2)));
  }
};

nlohmann::json token_json(const token_view& token) {
  nlohmann::json json{{"category", token.category.hex()}, {"amount", std::to_string(token.amount)}};
  if (token.capability) {
    json["nft"] = {{"capability", to_string(*token.capability)},
                   {"commitment", to_hex(token.commitment)}};
  }
  return json;
}

}  // namespace

TEST_CASE("real blocks decode to their listed values and encode to the same bytes") {
  if (!test::have_chain_data()) return;
  for (const char* folder : {"blocks", "genesis"}) {
    for (const table_row& row : readme_rows(folder, ".block")) {
      CAPTURE(row[0]);
      const bytes raw = test::read_chain_data(row[0]);
      chain_totals totals;
      CHECK(totals.add_block(raw) == noted_number(row[8], "MWEB bytes"));
      CHECK(block_hash(raw).hex() == row[2]);
      CHECK(totals.transactions == std::stoul(row[3]));
      CHECK(totals.with_witness == noted_number(row[8], "witness txs"));
      totals.check(row, 4);

      block owned = block::parse(raw);
      owned.update_merkle_root();
      CHECK(owned.hash().hex() == row[2]);
      CHECK((owned.serialize() == raw));
    }
  }
}

TEST_CASE("runs of real blocks match their tables, block by block and in total") {
  if (!test::have_chain_data()) return;
  for (const table_row& row : readme_rows("chains", ".blk")) {
    CAPTURE(row[0]);
    const auto blocks = test::read_block_run(row[0]);
    const auto expected = read_table(std::filesystem::path{row[0]}.replace_extension("csv"), ',');
    REQUIRE(blocks.size() == std::stoul(row[2]));
    REQUIRE(expected.size() == blocks.size() + 1);
    chain_totals whole;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      const table_row& line = expected[i + 1];
      chain_totals single;
      single.add_block(blocks[i]);
      whole.add_block(blocks[i]);
      CHECK(block_hash(blocks[i]).hex() == line[1]);
      CHECK(block_header::parse(blocks[i]).previous.hex() == line[2]);
      CHECK(blocks[i].size() == std::stoul(line[3]));
      CHECK(single.transactions == std::stoul(line[4]));
      single.check(line, 5);
    }
    CHECK(block_hash(blocks.back()).hex() == row[3]);
    CHECK(whole.transactions == std::stoul(row[4]));
    whole.check(row, 5);
  }
}

TEST_CASE("real transactions decode to their listed values and tokens") {
  if (!test::have_chain_data()) return;
  for (const table_row& row : readme_rows("txs", ".tx")) {
    CAPTURE(row[0]);
    const bytes raw = test::read_chain_data(row[0]);
    const transaction_view tx{raw};
    chain_totals totals;
    totals.add(tx);
    totals.check(row, 2);
    CHECK(tx.is_mweb_only() == (row[6].find("MWEB-only") != std::string::npos));
    CHECK((tx.txid().hex() == row[1]) == !tx.is_mweb_only());
    if (const std::size_t items =
            noted_number(std::regex_replace(row[6], std::regex{","}, ""), "witness items")) {
      CHECK(witness_items(tx.inputs().at(0).witness).size() == items);
    }

    auto tokens = nlohmann::json::array();
    for (std::size_t i = 0; i < tx.outputs().size(); ++i) {
      const split_script script = split_token(tx.outputs()[i].script);
      if (!script.token) continue;
      tokens.push_back({{"output", i},
                        {"value", tx.outputs()[i].value},
                        {"token", token_json(*script.token)},
                        {"locking_bytecode", to_hex(script.locking_bytecode)}});
    }
    CHECK(tokens.size() == noted_number(row[6], "token outputs"));
    if (tokens.empty()) continue;
    const auto listed = std::filesystem::path{row[0]}.replace_extension("tokens.json");
    CHECK(tokens == nlohmann::json::parse(test::read_chain_data(listed)));
  }
}

TEST_CASE("an MWEB block has the same txids with and without its extension") {
  if (!test::have_chain_data()) return;
  const bytes whole = test::read_chain_data("blocks/ltc-test-2215584.block");
  const bytes plain = test::read_chain_data("blocks/ltc-test-2215584-nomweb.block");
  CHECK(check_block(whole) == check_block(plain));
  CHECK(block::parse(whole).transactions.back().is_hogex);
  CHECK_FALSE(block::parse(plain).transactions.back().is_hogex);
}

TEST_CASE("real headers link up to their listed last hash") {
  if (!test::have_chain_data()) return;
  for (const table_row& row : readme_rows("headers", ".headers")) {
    CAPTURE(row[0]);
    const bytes raw = test::read_chain_data(row[0]);
    hash256 last;
    std::size_t count = 0;
    for (byte_reader reader{raw}; !reader.empty(); ++count) {
      const block_header header = block_header::read(reader);
      REQUIRE(header.previous == last);
      last = header.hash();
    }
    CHECK(row[2] == std::to_string(count) + " headers, last " + last.hex());
  }
}

TEST_CASE("a real node's traffic splits into its listed messages") {
  if (!test::have_chain_data()) return;
  const table_row row = readme_rows("wire", ".p2p").at(0);
  const bytes stream = test::read_chain_data(row[0]);
  std::map<std::string, std::vector<byte_view>> payloads;
  for (byte_reader reader{stream}; !reader.empty();) {
    const byte_view start = reader.rest();
    const auto header = p2p::parse_frame_header(reader.take(p2p::frame_header_bytes));
    const byte_view payload = reader.take(header.payload_bytes);
    CHECK(header.magic == config::find_network("bch-mainnet")->magic);
    CHECK(header.checksum == p2p::checksum(payload));
    CHECK(std::ranges::equal(p2p::encode_frame(header.magic, header.command, payload),
                             reader.since(start)));
    payloads[header.command].push_back(payload);
  }
  CHECK(payloads.size() == 9);
  for (const auto& [command, all] : payloads) CHECK(all.size() == noted_number(row[2], command));

  const p2p::version version = p2p::decode_version(payloads["version"].at(0));
  CHECK(version.user_agent.starts_with("/BCH Unlimited:1.10"));
  CHECK((version.services & p2p::service::bitcoin_cash) != 0);
  CHECK(version.start_height > 787'000);
  const byte_view headers = payloads["headers"].at(0);
  CHECK(std::ranges::equal(p2p::encode_headers(p2p::decode_headers(headers)), headers));
  for (const byte_view raw : payloads["block"]) CHECK_NOTHROW(check_block(raw));
}

TEST_CASE("every built-in network has the hash of its real genesis block") {
  if (!test::have_chain_data()) return;
  REQUIRE(readme_rows("genesis", ".block").size() == config::builtin_networks().size());
  for (const network& net : config::builtin_networks()) {
    CAPTURE(net.name);
    const std::string file = std::regex_replace(net.name, std::regex{"(main|test)net$"}, "$1");
    CHECK(block_hash(test::read_chain_data("genesis/" + file + ".block")) == net.genesis);
  }
}

TEST_CASE("the CashTokens specification's valid prefixes decode, and encode again") {
  if (!test::have_chain_data()) return;
  const auto cases =
      nlohmann::json::parse(test::read_chain_data("vectors/cashtokens-prefix-valid.json"));
  REQUIRE(cases.size() == 44);
  for (const auto& entry : cases) {
    const bytes script = test::hex(entry["prefix"].get<std::string>() + "51");
    const split_script split = split_token(script);
    REQUIRE(split.token);
    CHECK(token_json(*split.token) == entry["data"]);
    CHECK(to_hex(split.locking_bytecode) == "51");
    CHECK(encode_token_output(*split.token, split.locking_bytecode) == script);
  }
}

TEST_CASE("the CashTokens specification's invalid prefixes stay plain scripts") {
  if (!test::have_chain_data()) return;
  const auto cases =
      nlohmann::json::parse(test::read_chain_data("vectors/cashtokens-prefix-invalid.json"));
  REQUIRE(cases.size() == 39);
  for (const auto& entry : cases) {
    const bytes script = test::hex(entry.get<std::string>());
    const split_script split = split_token(script);
    CHECK_FALSE(split.token);
    CHECK(to_hex(split.locking_bytecode) == entry.get<std::string>());
  }
}

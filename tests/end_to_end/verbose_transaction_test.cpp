// Verbose transactions against what real nodes make of the same bytes.

#include "messages/electrum/verbose_transaction.hpp"

#include <doctest/doctest.h>

#include <boost/algorithm/string/replace.hpp>
#include <random>

#include "config/networks.hpp"
#include "messages/chain/block.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/token.hpp"
#include "scene.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test::decoding {
namespace {

using nlohmann::json;

bytes pushing(byte_view data) {
  bytes script;
  append_push(script, data);
  return script;
}

std::vector<bytes> shaped_scripts() {
  const std::string key = "2102" + std::string(64, '7');
  const std::string long_key = "4104" + std::string(128, '8');
  std::vector<bytes> scripts{p2pkh_script(bytes(20, 1)), p2sh_script(bytes(20, 2)),
                             p2sh_script(bytes(32, 3)), bytes(201, 0x51), bytes(202, 0x51)};
  for (const std::string& text :
       {key + "ac", long_key + "ac", "4106" + std::string(128, '8') + "ac",
        "2105" + std::string(64, '7') + "ac", "51" + key + "51ae", "52" + key + long_key + "52ae",
        "52" + key + "51ae", "514c" + key + "51ae"}) {
    scripts.push_back(hex(text));
  }
  for (const char* text :
       {"", "6a", "6a0101", "6a5060", "6a61", "6a05ab", "4c00", "4d0100ff", "4e01", "0180",
        "020080", "04ffffffff", "05ffffffffff", "08ffffffffffffffff", "08ffffffffffffff7f",
        "09ffffffffffffffffff", "51024e73"}) {
    scripts.push_back(hex(text));
  }
  for (const std::uint8_t version : {0, 1, 2, 8, 9, 16}) {
    for (const std::size_t size : {2, 20, 32, 33, 40})
      scripts.push_back(witness_script(version, bytes(size, 4)));
  }
  const bytes commitment(40, 9);
  for (const token_view& token : {token_view{{{1}}, std::numeric_limits<std::int64_t>::max()},
                                  token_view{{{2}}, 0, nft_capability::none},
                                  token_view{{{3}}, 253, nft_capability::mutable_, commitment},
                                  token_view{{{4}}, 0, nft_capability::minting, commitment}}) {
    scripts.push_back(encode_token_output(token, scripts.front()));
    scripts.push_back(encode_token_output(token, {}));
  }
  scripts.push_back(
      pushing(hex("3006020101020101"
                  "01")));
  scripts.push_back(
      hex("6a09"
          "3006020101020101"
          "01"));
  scripts.push_back(
      pushing(hex("3045022100" + std::string(64, 'e') + "0220" + std::string(64, '1') + "41")));
  return scripts;
}

/// Every shape, opcode and kind of signature, and the shapes with a byte changed or cut off.
std::vector<bytes> many_scripts() {
  const std::vector<bytes> shapes = shaped_scripts();
  std::vector<bytes> scripts = shapes;
  for (int value = 0; value < 256; ++value) {
    const auto byte = static_cast<std::uint8_t>(value);
    scripts.push_back({byte});
    for (bytes signature : {bytes(64, 5), hex("3006020101020101")}) {
      signature.push_back(byte);
      scripts.push_back(pushing(signature));
    }
  }
  std::mt19937 random{1};
  for (const bytes& shape : shapes) {
    for (std::size_t at = 0; at < std::min<std::size_t>(shape.size(), 45); ++at) {
      scripts.emplace_back(shape.begin(), shape.begin() + static_cast<std::ptrdiff_t>(at));
      for (const auto change : {std::mt19937::result_type{0x80}, random() % 4, random()})
        scripts.emplace_back(shape)[at] ^= static_cast<std::uint8_t>(change);
    }
  }
  return scripts;
}

std::vector<bytes> many_transactions(chain_family family) {
  std::vector<bytes> all;
  transaction built{.version = -2, .locktime = 0xffff'fffe};
  for (const bytes& script : many_scripts()) {
    built.inputs.push_back({{{{7}}, 3}, script, 5});
    built.outputs.push_back({std::ssize(all) * 123'456'789, script});
    if (family != chain_family::bch && all.size() % 2 == 0)
      built.inputs.front().witness = {{}, script};
    if (built.inputs.size() < 20) continue;
    all.push_back(built.serialize());
    built = {};
  }
  if (!built.inputs.empty()) all.push_back(built.serialize());
  if (!have_chain_data()) return all;
  std::vector<std::string> names{"btc-bch-main-169482", "btc-bch-main-277647", "bch-main-634522"};
  if (family == chain_family::bch) {
    for (const char* name : {"chipnet-a0152b14", "main-4ff16da9", "tokens-366482c4"})
      all.push_back(read_chain_data(std::string{"txs/bch-"} + name + ".tx"));
  } else {
    names.emplace_back("btc-testnet3-1263442");
  }
  if (family == chain_family::ltc)
    names.insert(names.end(), {"ltc-test-1821752", "ltc-test-2215584"});
  for (const std::string& name : names) {
    for (const transaction& each :
         block::parse(read_chain_data("blocks/" + name + ".block")).transactions)
      all.push_back(each.serialize());
  }
  return all;
}

/// What Bitcoin Cash Node said before version 29 gave these opcodes and scripts a meaning.
std::string before_2026(std::string text) {
  for (const auto& [now, then] : std::initializer_list<std::pair<const char*, const char*>>{
           {R"("script")", R"("nonstandard")"},
           {"OP_BEGIN", "OP_VERIF"},
           {"OP_UNTIL", "OP_VERNOTIF"},
           {"OP_DEFINE", "OP_RESERVED1"},
           {"OP_INVOKE", "OP_RESERVED2"},
           {"OP_LSHIFTNUM", "OP_2MUL"},
           {"OP_RSHIFTNUM", "OP_2DIV"},
           {"SHIFTBIN", "SHIFT"}}) {
    boost::replace_all(text, now, then);
  }
  return text;
}

void compare_with(const rig::node_program& program) {
  const scratch_directory directory;
  rig::real_node node{program, directory.path(), {"-disablewallet"}};
  const network& net = *config::find_network(program.network);
  const bool is_cash = net.family == chain_family::bch;
  const bool is_old = is_cash && node.call("getnetworkinfo").at("version") < 29'000'000;
  const auto ours = [&](byte_view raw, const std::optional<electrum::confirmation>& mined) {
    const std::string text = electrum::verbose_transaction(raw, net, mined);
    json shown = json::parse(is_old ? before_2026(text) : text);
    for (json& output : shown.at("vout")) {
      json& script = output.at("scriptPubKey");
      if (is_cash || script.at("type") == "multisig" || !script.contains("addresses")) continue;
      CHECK(script.at("addresses") == json::array({script.at("address")}));
      // Dovetail gives both keys, and each node only one.
      script.erase(net.family == chain_family::btc ? "addresses" : "address");
    }
    return shown;
  };
  // Bitcoin Core adds a descriptor to each output, which Dovetail does not.
  const auto without_descriptors = [](json shown) {
    for (json& output : shown.at("vout")) output.at("scriptPubKey").erase("desc");
    return shown;
  };
  for (const bytes& raw : many_transactions(net.family)) {
    json theirs = node.call("decoderawtransaction", is_cash ? json::array({to_hex(raw)})
                                                            : json::array({to_hex(raw), true}));
    theirs["hex"] = to_hex(raw);
    INFO("in ", to_hex(raw).substr(0, 100));
    CHECK(json::diff(ours(raw, {}), without_descriptors(theirs)).dump() == "[]");
  }

  node.mine(3);
  const json mined = node.call("getblock", json::array({node.chain().at(1).hex()}));
  const json theirs = node.call("getrawtransaction", {mined.at("tx").at(0), 1, mined.at("hash")});
  json shown = ours(hex(theirs.at("hex").get<std::string>()),
                    {{rig::hash_in(mined.at("hash")), mined.at("time"), 3}});
  shown["in_active_chain"] = true;
  CHECK(json::diff(shown, without_descriptors(theirs)).dump() == "[]");
}

}  // namespace

TEST_SUITE("real nodes") {
  TEST_CASE("verbose transactions equal the node's") {
    for (const rig::node_program& program : node_programs()) compare_with(program);
  }
}

}  // namespace dovetail::test::decoding

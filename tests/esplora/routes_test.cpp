#include "actors/esplora/fee_answers.hpp"
#include "messages/chain/address.hpp"
#include "storage/esplora/answers.hpp"
#include "storage/esplora/script_text.hpp"
#include "tests/esplora/esplora_world.hpp"
#include "tests/support/chain_data.hpp"

namespace dovetail::test {

TEST_CASE_FIXTURE(esplora_world, "bad input gets Esplora's status and words, and the cause") {
  serve();
  const std::string block = "/block/" + hash_at(1);
  const std::string many_txids = fmt::format("{}", fmt::join(std::vector(51, unknown), ","));
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/tx/abc", R"(400 Invalid hex string: "abc" is not 64 hex digits)"},
      {"/tx/" + unknown, "404 Transaction not found"},
      {"/tx/" + unknown + "/status", R"(200 {"confirmed":false})"},
      {"/tx/" + unknown + "/merkle-proof", "404 Transaction not found or is unconfirmed"},
      {"/tx/" + unknown + "/outspend/7", R"(200 {"spent":false})"},
      {"/tx/" + unknown + "/outspend/-1", "400 Invalid number: vout"},
      {"/tx/" + unknown + "/outspend/4294967296", "400 Invalid number: vout"},
      {"/txs/outspends", "400 No txids specified"},
      {"/txs/outspends?txids=" + unknown, "200 [[]]"},
      {"/txs/outspends?txids=" + many_txids, "400 Too many txids requested"},
      {"/scripthash/00", "400 Invalid scripthash"},
      {"/address/nonsense%", "400 Invalid Bitcoin address"},
      {"/address/bc1qw508d6qejxtdg4y5r3zarvary0c5xw7kv8f3t4", "400 Address on invalid network"},
      {payee_path + "/txs?max_txs=5001", "400 max_txs may be 5000 at most"},
      {payee_path + "/txs?max_txs=0", "400 Invalid number: max_txs"},
      {payee_path + "/txs?after_txid=" + unknown, "422 after_txid not found"},
      {payee_path + "/txs/chain/12", "400 Invalid hex string"},
      {payee_path + "/txs/chain/undefined", "200 []"},
      {"/block/" + unknown, "404 Block not found"},
      {"/block/" + unknown + "/status",
       R"(200 {"in_best_chain":false,"height":null,"next_best":null})"},
      {block + "/txid/1", "404 tx index out of range"},
      {block + "/txs/25", "404 start index out of range"},
      {block + "/txs/undefined", "200 [{"},
      {"/block-height/41", "404 Block not found"},
      {"/block-height/ten", "400 Invalid number: height"},
      {"/blocks/4294967295", "404 Block not found"},
      {"/broadcast", "400 Missing tx"},
      {"/address-prefix/bchreg", "400 address search disabled"},
      {"/v1/difficulty-adjustment", "404 Bitcoin Cash has no periods"},
      {"/tx", R"(404 endpoint does not exist "/api/tx")"},
      {"", "404 endpoint does not exist"}};
  for (const auto& [path, outcome] : cases)
    CHECK_MESSAGE(client.outcome(path) == starting{outcome}, path);
  mine({payment(1)});
  CHECK(client.outcome("/block/" + hash_at(41) + "/txs/1") ==
        "400 start index must be a multipication of 25");

  for (const std::string& body : std::vector<std::string>{"", "{}", "[1]", "[[]]", R"("a")",
                                                          R"(["a")", std::string(100'000, '[')})
    CHECK(client.outcome("/scripthashes/txs", body) == starting{"400 Invalid"});
  CHECK(client.outcome("/addresses/txs", R"(["nonsense"])") ==
        starting{"400 Invalid Bitcoin address"});
  CHECK(client.outcome("/scripthashes/txs", json(std::vector(301, unknown)).dump()) ==
        starting{"422 body too long"});
  CHECK(client.text("/scripthashes/txs", json(std::vector(300, unknown)).dump()) == "[]");
  CHECK(client.text("/scripthashes/txs", "[]") == "[]");
  CHECK(client.outcome("/tx", "00") ==
        starting{R"(400 sendrawtransaction RPC error: {"code":-22,"message":"TX decode failed)"});
  CHECK(client.outcome("/txs/package", R"(["zz"])") ==
        starting{"400 Invalid transaction hex for item 0"});
  CHECK(client.outcome("/txs/package?maxfeerate=nan", "[]") == starting{"400 Invalid maxfeerate"});
  CHECK(client.outcome("/txs/package", json(std::vector(26, unknown)).dump()) ==
        "400 Exceeded maximum of 25 transactions");
}

TEST_CASE_FIXTURE(esplora_world, "an address may be written in any of its forms") {
  serve();
  mine({payment(1)});
  const network& net = simnode::network_named("bch-regtest");
  const std::string plain = script_to_address(payee(), net).value();
  const std::string body = plain.substr(plain.find(':') + 1);
  for (const std::string& form :
       {plain, body, "BCHREG%3A" + body, *script_to_address(payee(), net, address_style::legacy),
        *script_to_address(payee(), net, address_style::token_aware)}) {
    CHECK(client.get("//address/" + form + "/txs/").at(0)["vout"][0]["scriptpubkey_address"] ==
          plain);
  }
  CHECK(client.get("/addresses/txs", "\xef\xbb\xbf[\" " + plain + "\"]\r\n").size() == 1);
  CHECK(client.text("/tx", "\xef\xbb\xbf" + hex_of(payment(2)) + "\r\n") ==
        payment(2).txid().hex());
}

TEST_CASE_FIXTURE(esplora_world, "each network has its own prefix, and sees only its own blocks") {
  prepare(kind::cash);
  const simnode::block_id lite_tip = lite_chain(7);
  add_lite("b", lite_tip);
  begin();
  CHECK(client.outcome("/blocks") ==
        "400 this server follows several networks: use /bch-regtest/api or /ltc-regtest/api");
  client.base = "/ltc-regtest/api";
  CHECK(client.text("/blocks/tip/hash") == lite[lite_tip].hash.hex());
  CHECK(client.get("/blocks").back()["previousblockhash"].is_null());
  CHECK(client.outcome("/block/" + hash_at(1)) == "404 Block not found");
  CHECK(client.outcome("/tx/" + payment(1).inputs[0].previous.hash.hex()) ==
        "404 Transaction not found");
  client.base = "/signet/api";
  CHECK(client.outcome("/blocks") == starting{"404 endpoint does not exist"});
}

TEST_CASE_FIXTURE(esplora_world,
                  "only what a block's hash fixes may be cached, and it stays true") {
  serve();
  mine({payment(1)});
  const std::string block = "/block/" + hash_at(41);
  const std::string paid = "/tx/" + payment(1).txid().hex();
  std::map<std::string, std::string> cached;
  for (const std::string& path : std::vector<std::string>{
           block, "/v1" + block, block + "/header", block + "/raw", block + "/txids",
           block + "/txid/1", block + "/status", block + "/txs", paid, paid + "/hex",
           paid + "/merkle-proof", "/block-height/1", "/blocks", "/block/" + unknown}) {
    if (const net::response reply = client.ask(path); !header_of(reply, "Cache-Control").empty())
      cached[path] = reply.body;
  }
  CHECK(cached.size() == 6);
  core->set_tip(cash.extend(core->chain()[38], 4));
  run_for(1s);
  // A new actor remembers no block's figures.
  start();
  run_for(6s);
  for (const auto& [path, body] : cached) CHECK(client.text(path) == body);
  CHECK(client.get(block + "/status")["in_best_chain"] == false);
  CHECK(client.get(block + "/txs")[1]["status"]["confirmed"] == false);
}

TEST_CASE_FIXTURE(esplora_world, "Esplora's clients are under the rules on origins and rates") {
  serve();
  client.headers = {{"origin", "http://localhost:3000"}};
  CHECK(header_of(client.ask("/blocks"), "Access-Control-Allow-Origin") == "http://localhost:3000");
  client.headers = {{"origin", "https://app.example"}};
  CHECK(client.outcome("/blocks") == starting{"403 pages of"});
  client.headers.clear();
  client.address_key = "192.0.2.1";
  // Each costs 4,000 points.
  const std::string large(4'000'000, ' ');
  net::response reply;
  for (int sent = 0; sent < 200 && reply.status != 429; ++sent)
    reply = client.ask("/nothing", large);
  CHECK(reply.body == starting{"this address is asking too much"});
  CHECK(!header_of(reply, "Retry-After").empty());
}

TEST_CASE_FIXTURE(esplora_world, "a broadcast has status 400 only if the transaction was judged") {
  prepare(kind::cash);
  SUBCASE("accepted, refused, and past the cap") {
    begin();
    const net::response reply = client.ask("/tx", hex_of(payment(1)));
    CHECK(reply.body == payment(1).txid().hex());
    CHECK(reply.content_type == "text/plain");
    CHECK(client.text("/tx/" + reply.body + "/hex") == hex_of(payment(1)));
    CHECK(client.outcome("/tx", hex_of(payment(1, 2'000))) ==
          starting{"400 sendrawtransaction RPC error"});
    CHECK(client.outcome("/tx", hex_of(payment(2, 20'000'000))).find("exceeds the maximum") !=
          std::string::npos);
    CHECK(core->pool().size() == 1);
  }
  SUBCASE("the node says nothing") {
    begin();
    core->acts.frozen = true;
    CHECK(client.outcome("/tx", hex_of(payment(1))) ==
          starting{"504 the transaction may or may not"});
  }
  SUBCASE("the node is down") {
    begin();
    set_reachable(1, false);
    run_for(2s);
    CHECK(client.outcome("/tx", hex_of(payment(1))) == starting{"503 not sent"});
  }
  SUBCASE("broadcasting is off") {
    settings.http.broadcast = false;
    begin();
    CHECK(client.outcome("/broadcast?tx=" + hex_of(payment(1))) == starting{"403 not sent"});
  }
}

TEST_CASE_FIXTURE(esplora_world, "a package gets the node's own result, within the client's caps") {
  begin_with_rpc();
  const transaction parent = payment(1, 0);
  transaction child = child_of(parent);
  const auto submit = [&](const std::string& query) {
    return client.outcome("/txs/package" + query,
                          json::array({hex_of(parent), hex_of(child)}).dump());
  };
  give("getmempoolinfo", {{"minrelaytxfee", 0.00001}, {"mempoolminfee", 0.00001}});
  give("getnetworkinfo", {{"version", 270'000}});
  CHECK(submit("") == starting{"404 not sent: packages need"});

  give("getnetworkinfo", {{"version", 280'000}});
  run_for(11s);
  // The child pays 11.4 satoshis a virtual byte, which is 0.000114 coins for 1,000.
  for (const char* cap : {"?maxfeerate=11", "?maxfeerate=0.00011"})
    CHECK(submit(cap).find("exceeds the maximum of 968") != std::string::npos);
  const json result{{"package_msg", "transaction failed"}, {"tx-results", json::object()}};
  give("submitpackage", result);
  CHECK(submit("?maxfeerate=12") == "200 " + result.dump());
  CHECK(calls.back()[0] == "submitpackage");
  replies["submitpackage"] = error_reply(-25, "package topology disallowed");
  CHECK(submit("") ==
        R"(400 submitpackage RPC error: {"code":-25,"message":"package topology disallowed"})");
  child.outputs[0].script = {0x6a};
  CHECK(submit("?maxburnamount=1").find("exceeds maxburnamount") != std::string::npos);
}

TEST_CASE_FIXTURE(esplora_world, "fee estimates have every key, in satoshis per virtual byte") {
  begin_with_rpc();
  give("getmempoolinfo", {{"minrelaytxfee", 0.00001}, {"mempoolminfee", 0.000021}});
  give("estimatesmartfee", {{"feerate", 0.000123}});
  const json estimates = client.get("/fee-estimates");
  CHECK(estimates.size() == 28);
  CHECK(estimates["1008"] == 12.3);
  CHECK(client.text("/v1/fees/recommended") ==
        R"({"fastestFee":13,"halfHourFee":13,"hourFee":13,"economyFee":13,"minimumFee":3})");
  CHECK(client.get("/v1/fees/precise")["minimumFee"] == 2.1);
}

TEST_CASE("projected blocks share out the whole mempool, dearest first") {
  const mempool_rates rates{{{50'000, 600, 3, 30'000, 900}, {2'000, 20'000, 100, 40'000, 20'000}}};
  const auto blocks = nlohmann::json::parse(esplora::projected_blocks_text(rates, 1'000));
  REQUIRE(blocks.size() == 8);
  CHECK(blocks[0] == nlohmann::json::parse(
                         R"({"blockSize": 1300, "blockVSize": 1000, "nTx": 5, "totalFees": 30800,
      "medianFee": 50, "feeRange": [2, 2, 2, 50, 50, 50, 50]})"));
  CHECK(blocks[7]["nTx"] == 103 - 7 * 5);
  CHECK(nlohmann::json::parse(esplora::projected_blocks_text(rates, 10)).at(0)["nTx"] == 1);
  CHECK(esplora::projected_blocks_text({}, 1'000) == "[]");
}

TEST_CASE("scripts are described in rust-bitcoin's words") {
  using enum chain_family;
  const auto described = [](std::string_view script, chain_family family = btc) {
    json_text out;
    esplora::write_assembly(hex(script), family,
                            out << esplora::type_name(hex(script), family) << " ");
    return out.take();
  };
  CHECK(described("") == R"(empty "")");
  CHECK(described("51024e73") == R"(anchor "OP_PUSHNUM_1 OP_PUSHBYTES_2 4e73")");
  CHECK(described("6a4c01ff4d0000") == R"(op_return "OP_RETURN OP_PUSHDATA1 ff OP_PUSHDATA2")");
  CHECK(described("004f60b1b2ba") ==
        R"(unknown "OP_0 OP_PUSHNUM_NEG1 OP_PUSHNUM_16 OP_CLTV OP_CSV OP_CHECKSIGADD")");
  CHECK(described("bbff02") ==
        R"(provably_unspendable "OP_RETURN_187 OP_INVALIDOPCODE OP_PUSHBYTES_2 <push past end>")");
  CHECK(described("764d01") == R"(unknown "OP_DUP<unexpected end>")");
  CHECK(described("c0", bch) == R"(unknown "OP_INPUTINDEX")");

  const bytes program(32, 7);
  const bytes leaf{0x51};
  const bytes control{0xc0};
  const bytes annex{0x50};
  const auto witness_script_of = [](const bytes& spent, const bytes& unlocking,
                                    const std::vector<byte_view>& witness) {
    return to_hex(
        esplora::inner_scripts_of(spent, unlocking, witness, btc).witness.value_or(byte_view{}));
  };
  bytes nested;
  append_push(nested, witness_script(0, program));
  CHECK(witness_script_of(p2sh_script(bytes(20)), nested, {control, leaf}) == "51");
  CHECK(witness_script_of(witness_script(1, program), {}, {leaf, control}) == "51");
  CHECK(witness_script_of(witness_script(1, program), {}, {leaf, control, annex}) == "51");
  CHECK(witness_script_of(witness_script(1, program), {}, {control, annex}).empty());
}

TEST_CASE_FIXTURE(esplora_world, "difficulty follows from the headers") {
  // The example on the Bitcoin wiki's page about difficulty.
  CHECK(esplora::difficulty_of(0x1b0404cb) == doctest::Approx(16'307.420938523983));
  serve(kind::lite);
  const json report = client.get("/v1/difficulty-adjustment");
  CHECK(report["remainingBlocks"] == 2'016 - blocks);
  CHECK(report["previousTime"] == lite[simnode::genesis_id].time());
  CHECK(report["difficultyChange"] == -75);
}

}  // namespace dovetail::test

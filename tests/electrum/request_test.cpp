#include "messages/electrum/request.hpp"

#include <doctest/doctest.h>

#include "config/networks.hpp"
#include "messages/electrum/limits.hpp"
#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {
namespace {

request_line parsed(const std::string& line, std::string_view network = "bch-mainnet") {
  return parse_line(line, *config::find_network(network));
}

request one(const std::string& method, const std::string& params,
            std::string_view network = "bch-mainnet") {
  return parsed(fmt::format(R"({{"id":1,"method":"{}","params":{}}})", method, params), network)
      .requests.at(0);
}

int code_of(const request& asked) {
  return asked.fault ? static_cast<int>(asked.fault->code()) : 0;
}

const std::string some_hash = std::string(62, '0') + "Ab";

}  // namespace

TEST_CASE("requests are taken as clients write them") {
  for (const char* line :
       {R"({"id":7,"method":"server.ping"})",
        R"({"jsonrpc":"1.0","id":7,"method":"server.ping","params":null})",
        "\xef\xbb\xbf {\"id\":7,\"method\":\"server.ping\",\"params\":{}}\r\n"}) {
    const request asked = parsed(line).requests.at(0);
    CHECK(code_of(asked) == 0);
    CHECK(asked.id == "7");
  }
  for (const char* id : {R"("keep\"Alive")", "-3", "18446744073709551615", "null"})
    CHECK(parsed(fmt::format(R"({{"id":{},"method":"server.ping"}})", id)).requests.at(0).id == id);
  CHECK(parsed(" \r").requests.empty());
  CHECK(parsed(R"([{"method":"server.ping"}])").requests.empty());

  for (const char* params : {"[5, 9]", R"([" 5", 9.0])", R"({"cp_height":9,"height":5})"}) {
    const request asked = one("blockchain.block.header", params);
    CHECK(asked.height == 5);
    CHECK(asked.checkpoint == 9);
  }
  const request history =
      one("blockchain.scripthash.get_history", fmt::format(R"([" {} ", null, -1])", some_hash));
  CHECK(history.hash.data[0] == 0xab);
  CHECK(!history.to_height);
  CHECK(one("blockchain.transaction.get", fmt::format(R"(["{}", 1])", some_hash)).wants_more);
  CHECK(code_of(one("server.version", R"(["x", "1.6", "later", {}])")) == 0);
  CHECK(one("server.version", R"(["x", 1.4])").versions == std::vector<std::string>{"1.4"});
  for (const char* params : {"[-1]", R"(["zz"])"})
    CHECK(code_of(one("blockchain.header.get", params)) == 1);
}

TEST_CASE("an address has the script hash that the specification gives for it") {
  for (const char* address : {"1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa",
                              "bitcoincash:qp3wjpa3tjlj042z2wv7hahsldgwhwy0rq9sywjpyy"}) {
    CHECK(one("blockchain.address.get_balance", fmt::format(R"(["{}"])", address)).hash.hex() ==
          "8b01df4e368ea28f8dc0423bcf7a4923e3a12d307c875e47a0cfbf90b5c39161");
  }
}

TEST_CASE("each mistake gets the protocol's code") {
  const std::vector<std::pair<std::string, int>> lines{
      {"GET / HTTP/1.1", -32700},
      {R"({"id":1e999,"method":"server.ping"})", -32700},
      {"[]", -32600},
      {"3", -32600},
      {R"({"id":1})", -32600},
      {R"({"id":[1],"method":"server.ping"})", -32600},
      {R"({"id":1,"method":"daemon.passthrough"})", -32601},
      {R"({"id":1,"method":"server.ping","params":[1]})", -32602},
      {R"({"id":1,"method":"server.ping","params":1})", -32602},
      {R"({"id":1,"method":"blockchain.block.header"})", -32602},
      {R"({"id":1,"method":"blockchain.block.header","params":{"height":1,"x":2}})", -32602},
      {std::string(1'000'000, '['), 4}};
  for (const auto& [line, code] : lines) CHECK(code_of(parsed(line).requests.at(0)) == code);
  for (const char* height : {"[-1]", "[1.5]", "[4294967296]", R"([""])", R"(["nan"])", "[null]"})
    CHECK(code_of(one("blockchain.block.header", height)) == 1);
  const auto with_hash = [](const char* more) {
    return fmt::format(R"(["{}",{}])", some_hash, more);
  };
  CHECK(code_of(one("blockchain.scripthash.get_history", R"(["00"])")) == 1);
  CHECK(code_of(one("blockchain.scripthash.get_history", with_hash("5,4"))) == -32602);
  CHECK(code_of(one("blockchain.scripthash.listunspent", with_hash(R"("all")"))) == -32602);
  CHECK(code_of(one("blockchain.transaction.broadcast", R"(["0x00"])")) == 1);

  CHECK(code_of(one("blockchain.scripthash.listunspent", with_hash(R"("tokens_only")"),
                    "btc-mainnet")) == -32602);
  CHECK(code_of(one("blockchain.address.get_balance", "[]", "btc-mainnet")) == -32601);
  CHECK(code_of(one("blockchain.transaction.dsproof.list", "[]", "ltc-mainnet")) == -32601);
}

TEST_CASE("a batch may be as long as its limit") {
  nlohmann::json batch(limits::batch_requests, {{"id", 1},
                                                {"jsonrpc", "2.0"},
                                                {"method", "blockchain.scripthash.get_history"},
                                                {"params", {some_hash, 0, -1}}});
  CHECK(parsed(batch.dump()).requests.size() == limits::batch_requests);
  batch.push_back(batch[0]);
  CHECK(code_of(parsed(batch.dump()).requests.at(0)) == 4);
}

TEST_CASE("amounts and rates are written exactly") {
  const auto text = [](decimal number) { return (json_text{} << number).take(); };
  CHECK(text(in_coins(1'000)) == "0.00001000");
  CHECK(text(in_coins(0)) == "0.00000000");
  CHECK(text(in_coins(-1)) == "-0.00000001");
  CHECK(text(in_coins(INT64_MIN)) == "-92233720368.54775808");
  CHECK(text({10'000, 3}) == "10.000");
  CHECK(text({-1, 0}) == "-1");
}

}  // namespace dovetail::electrum

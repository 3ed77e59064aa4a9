#include "messages/chain/script.hpp"

#include <doctest/doctest.h>

#include "tests/support/chain_data.hpp"

using namespace dovetail;

namespace {

std::string type_of_script(const std::string& text) {
  return std::string{to_string(classify_script(test::hex(text)).type)};
}

}  // namespace

TEST_CASE("standard scripts are classified, and near misses are not") {
  const std::string hash20(40, '1');
  const std::string hash32(64, '2');
  const std::string key = "2102" + hash32;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"76a914" + hash20 + "88ac", "p2pkh"},
      {"a914" + hash20 + "87", "p2sh"},
      {"aa20" + hash32 + "87", "p2sh32"},
      {"0014" + hash20, "p2wpkh"},
      {"0020" + hash32, "p2wsh"},
      {"5120" + hash32, "p2tr"},
      {"5820" + hash32, "witness_unknown"},
      {key + "ac", "p2pk"},
      {"4104" + hash32 + hash32 + "ac", "p2pk"},
      {"51" + key + key + "52ae", "multisig"},
      {"6a", "data_carrier"},
      {"", "nonstandard"},
      {"00ac", "nonstandard"},
      {"76a914" + hash20 + "88ad", "nonstandard"},
      {"a920" + hash32 + "87", "nonstandard"},
      {"0003010203", "nonstandard"},
      {"2105" + hash32 + "ac", "nonstandard"},
      {"53" + key + key + "52ae", "nonstandard"},
      {"51" + key + "52ae", "nonstandard"}};
  for (const auto& [script, type] : cases) CHECK(type_of_script(script) == type);
}

TEST_CASE("a push of any size is read back whole") {
  for (const std::size_t size : {0, 1, 75, 76, 255, 256, 65'535, 65'536}) {
    bytes script;
    append_push(script, bytes(size, 0x51));
    script_reader reader{script};
    const instruction push = reader.next().value();
    CHECK(push.data.size() == size);
    CHECK_FALSE(push.truncated);
    CHECK_FALSE(reader.next());
  }
}

TEST_CASE("any bytes disassemble") {
  CHECK(disassemble(test::hex("76a902abcd88ac")) ==
        "OP_DUP OP_HASH160 abcd OP_EQUALVERIFY OP_CHECKSIG");
  CHECK(disassemble(test::hex("004f51607fbabcc0d3")) ==
        "OP_0 OP_1NEGATE OP_1 OP_16 OP_SPLIT OP_CHECKDATASIG OP_REVERSEBYTES OP_INPUTINDEX "
        "OP_OUTPUTTOKENAMOUNT");
  CHECK(disassemble(test::hex("bdff")) == "OP_UNKNOWN189 OP_UNKNOWN255");
  CHECK(disassemble(test::hex("6a05abcd")) == "OP_RETURN abcd[truncated]");
  CHECK(disassemble(test::hex("4d01")) == "[truncated]");
}

TEST_CASE("a pattern keeps the first byte of each instruction, as Chaingraph's does") {
  CHECK(bytecode_pattern(p2pkh_script(bytes(20))) == "76a91488ac");
  CHECK(bytecode_pattern(test::hex("6a0442434d524c02ffff4d0100ff51")) == "6a044c4d51");
  CHECK(bytecode_pattern(test::hex("6a4effffffff51")) == "6a4e");
  CHECK(bytecode_pattern({}).empty());

  CHECK(redeem_bytecode_pattern(test::hex("0001ff045101ffae")) == "5101ae");
  CHECK_FALSE(redeem_bytecode_pattern(test::hex("01ff51")));
  CHECK_FALSE(redeem_bytecode_pattern(test::hex("01ff00")));
  CHECK_FALSE(redeem_bytecode_pattern({}));
}

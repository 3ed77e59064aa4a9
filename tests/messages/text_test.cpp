#include "messages/chain/text.hpp"

#include <doctest/doctest.h>

#include "messages/chain/hash.hpp"

using namespace dovetail;

TEST_CASE("printable keeps text in any script and spells out what could steer a terminal") {
  CHECK(printable("/Bitcoin Cash Node:28.0.1(EB32.0)/") == "/Bitcoin Cash Node:28.0.1(EB32.0)/");
  CHECK(printable("né 节点 🐦") == "né 节点 🐦");
  CHECK(printable("a\x1b[2J\r\n\x7f") == "a\\x1b[2J\\x0d\\x0a\\x7f");
  CHECK(printable(std::string{"a\0b", 3}) == "a\\x00b");
  CHECK(printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(printable("\xe2\x80\xa8") == "\\xe2\\x80\\xa8");
}

TEST_CASE("printable spells out invalid UTF-8 and resumes after it") {
  CHECK(printable("\xff!") == "\\xff!");
  CHECK(printable("\xc0\xaf") == "\\xc0\\xaf");
  CHECK(printable("\xed\xa0\x80") == "\\xed\\xa0\\x80");
  CHECK(printable("\xe2\x82!") == "\\xe2\\x82!");
  CHECK(printable("\xe2\x82") == "\\xe2\\x82");
}

TEST_CASE("quoted text is cut short") {
  CHECK(in_quotes("abc", 3) == "\"abc\"");
  CHECK(in_quotes("abcd", 3) == "\"abc...\"");
}

TEST_CASE("a hash is shown reversed, and read in either case") {
  const hash256 hash = sha256d(byte_view{});
  CHECK(hash.hex() == "56944c5d3f98413ef45cf54545538103cc9f298e0575820ad3591376e2e0f65d");
  CHECK(hash256::parse("56944C5D3F98413EF45CF54545538103CC9F298E0575820AD3591376E2E0F65D") == hash);
  CHECK_FALSE(hash256::parse("56944c"));
  CHECK_FALSE(from_hex("abc"));
  CHECK_FALSE(from_hex("0g"));
}

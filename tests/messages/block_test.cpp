#include "messages/chain/block.hpp"

#include <doctest/doctest.h>

#include <random>

#include "messages/chain/merkle.hpp"
#include "tests/support/chain_data.hpp"

using namespace dovetail;

namespace {

/// Some of the sizes need a three-byte length.
bytes random_field(std::mt19937& random) {
  bytes data(random() % 8 == 0 ? 250 + random() % 6 : random() % 30);
  for (std::uint8_t& byte : data) byte = random() & 0xff;
  return data;
}

transaction random_transaction(std::mt19937& random) {
  transaction tx{.version = static_cast<std::int32_t>(random()),
                 .locktime = static_cast<std::uint32_t>(random())};
  tx.inputs.resize(1 + random() % 3);
  for (transaction_input& input : tx.inputs) {
    input = {{sha256(random_field(random)), 3}, random_field(random), 0xffff'fffe};
    while (random() % 3 == 0) input.witness.push_back(random_field(random));
  }
  tx.outputs.resize(1 + random() % 3);
  for (transaction_output& output : tx.outputs) {
    output = {static_cast<std::int64_t>(random() << 16), random_field(random)};
  }
  return tx;
}

block random_block(std::size_t transactions) {
  std::mt19937 random{transactions};
  block result;
  while (result.transactions.size() < transactions) {
    result.transactions.push_back(random_transaction(random));
  }
  result.update_merkle_root();
  return result;
}

void check_bad_transaction(std::string_view text, const char* cause) {
  CHECK_THROWS_WITH_AS(transaction_view{test::hex(text)}, doctest::Contains(cause), decode_error);
}

void check_bad_block(const bytes& raw, const char* cause) {
  CHECK_THROWS_WITH_AS(check_block(raw), doctest::Contains(cause), decode_error);
}

}  // namespace

TEST_CASE("compact sizes take their shortest form, and only that form is read") {
  const std::vector<std::pair<std::uint64_t, std::string>> cases{
      {0xfc, "fc"},
      {0xfd, "fdfd00"},
      {0xffff, "fdffff"},
      {0x1'0000, "fe00000100"},
      {0x1'0000'0000, "ff0000000001000000"}};
  for (const auto& [value, text] : cases) {
    bytes written;
    byte_writer{written}.compact_size(value);
    CHECK(to_hex(written) == text);
    CHECK(byte_reader{written}.compact_size() == value);
  }
  for (const char* text : {"fdfc00", "feffff0000", "ffffffffff00000000", "fd01", ""}) {
    CHECK_THROWS_AS(byte_reader{test::hex(text)}.compact_size(), decode_error);
  }
}

TEST_CASE("one reused view reads back whatever transactions were built") {
  std::mt19937 random{1};
  transaction_view view;
  for (int round = 0; round < 500; ++round) {
    transaction built = random_transaction(random);
    built.is_hogex = round % 7 == 0;
    const bytes raw = built.serialize();
    view.parse(raw);
    REQUIRE(transaction::copy_of(view) == built);
    REQUIRE(view.txid() == sha256d(built.serialize_stripped()));
  }
}

TEST_CASE("a coinbase is one input that spends the null outpoint") {
  transaction tx{.inputs = {{outpoint::null()}}, .outputs = {{}}};
  CHECK(transaction_view{tx.serialize()}.is_coinbase());
  tx.inputs[0].previous.index = 0;
  CHECK_FALSE(transaction_view{tx.serialize()}.is_coinbase());
}

TEST_CASE("the ten-byte stand-in for an MWEB-only transaction is recognised") {
  CHECK(transaction_view{test::hex("02000000000000000000")}.is_mweb_only());
}

TEST_CASE("a malformed transaction is refused with its cause") {
  check_bad_transaction("02000000ffffffffffffffff7f00000000", "cannot fit");
  check_bad_transaction("0200000000020000", "unknown transaction flags 0x02");
  check_bad_transaction("020000000001000000000000", "has none");
  check_bad_transaction("02000000000800000000000000", "HogEx");
  check_bad_transaction("0200000000000000000000", "1 extra bytes");
  check_bad_transaction("020000000008000001", "truncated");
}

TEST_CASE("a block cut short anywhere is refused") {
  const bytes raw = random_block(3).serialize();
  CHECK(check_block(raw).size() == 3);
  for (std::size_t size = 0; size < raw.size(); ++size) {
    REQUIRE_THROWS_AS(check_block(byte_view{raw}.first(size)), decode_error);
  }
}

TEST_CASE("a malformed block is refused with its cause") {
  block sample = random_block(3);
  SUBCASE("changed transaction") {
    ++sample.transactions[2].locktime;
    check_bad_block(sample.serialize(), "merkle root");
  }
  SUBCASE("no transactions") {
    sample.transactions.clear();
    check_bad_block(sample.serialize(), "no transactions");
  }
  SUBCASE("trailing bytes, unless after a HogEx") {
    sample.extension = {1, 2, 3};
    check_bad_block(sample.serialize(), "3 extra bytes");
    sample.transactions.back().is_hogex = true;
    CHECK(block::parse(sample.serialize()) == sample);
  }
  SUBCASE("a count that the bytes cannot hold") {
    bytes raw;
    byte_writer{raw}.raw(sample.header.serialize()).compact_size(1ULL << 40).raw(bytes(500));
    check_bad_block(raw, "cannot fit");
  }
}

TEST_CASE("repeating the last transactions keeps the merkle root, and is refused") {
  for (const std::size_t repeated : {1, 2, 4}) {
    block sample = random_block(3 * repeated);
    const hash256 hash = sample.hash();
    for (std::size_t i = 0; i < repeated; ++i) {
      sample.transactions.push_back(sample.transactions[2 * repeated + i]);
    }
    sample.update_merkle_root();
    REQUIRE(sample.hash() == hash);
    check_bad_block(sample.serialize(), "repeated transactions");
  }
}

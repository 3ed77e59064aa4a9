#include <doctest/doctest.h>

#include "messages/p2p/frame.hpp"
#include "messages/p2p/payloads.hpp"
#include "tests/support/chain_data.hpp"

using namespace dovetail;

TEST_CASE("a frame has the layout that nodes expect") {
  const bytes frame = p2p::encode_frame({0xf9, 0xbe, 0xb4, 0xd9}, "verack");
  CHECK(to_hex(frame) == "f9beb4d976657261636b000000000000000000005df6e0e2");
  CHECK(p2p::parse_frame_header(frame).command == "verack");
  CHECK(p2p::parse_frame_header(p2p::encode_frame({}, "twelve_chars")).command == "twelve_chars");
}

TEST_CASE("a frame header that is short or has a malformed name is refused") {
  bytes frame = p2p::encode_frame({}, "ping");
  SUBCASE("short") { frame.pop_back(); }
  SUBCASE("text after the padding") { frame[12] = 'x'; }
  SUBCASE("control character") { frame[4] = 0x1b; }
  CHECK_THROWS_AS(p2p::parse_frame_header(frame), decode_error);
}

TEST_CASE("a version message keeps its fields, and the relay flag is optional") {
  const p2p::version sent{70016, p2p::service::network, 1'700'000'000, 7, "/node:1/", 12, false};
  bytes payload = p2p::encode_version(sent);
  CHECK(p2p::decode_version(payload) == sent);
  payload.pop_back();
  CHECK(p2p::decode_version(payload).relay);
  payload.pop_back();
  CHECK_THROWS_AS(p2p::decode_version(payload), decode_error);
  CHECK_THROWS_AS(p2p::decode_version(p2p::encode_version({.user_agent = std::string(257, 'a')})),
                  decode_error);
}

TEST_CASE("a ping's nonce is eight little-endian bytes") {
  CHECK(to_hex(p2p::encode_ping(0x0102)) == "0201000000000000");
  CHECK(p2p::decode_ping(p2p::encode_ping(0x0102)) == 0x0102);
  CHECK_THROWS_AS(p2p::decode_ping({}), decode_error);
}

TEST_CASE("each list is accepted at its limit and refused one past it") {
  const hash256 hash = sha256({});

  p2p::getheaders request{std::vector<hash256>(p2p::locator_hashes_max, hash), hash};
  CHECK(p2p::decode_getheaders(p2p::encode_getheaders(request)) == request);
  request.locator.push_back(hash);
  CHECK_THROWS_WITH(p2p::decode_getheaders(p2p::encode_getheaders(request)),
                    "102 locator hashes are more than the limit of 101");

  std::vector<block_header> headers(p2p::headers_max, {1, hash, hash, 2, 3, 4});
  CHECK(p2p::encode_headers(headers).size() == p2p::payload_bytes_max("headers"));
  CHECK(p2p::decode_headers(p2p::encode_headers(headers)) == headers);
  headers.emplace_back();
  CHECK_THROWS_AS(p2p::decode_headers(p2p::encode_headers(headers)), decode_error);

  std::vector<p2p::inventory> items(p2p::inventory_max, {p2p::inv_type{77}, hash});
  CHECK(p2p::encode_inventory(items).size() == p2p::payload_bytes_max("inv"));
  CHECK(p2p::decode_inventory(p2p::encode_inventory(items)) == items);
  items.emplace_back();
  CHECK_THROWS_AS(p2p::decode_inventory(p2p::encode_inventory(items)), decode_error);
}

TEST_CASE("a list must hold exactly what its count says") {
  CHECK_THROWS_AS(p2p::decode_inventory(test::hex("fd50c3")), decode_error);
  CHECK_THROWS_AS(p2p::decode_inventory(test::hex("0000")), decode_error);
  CHECK_THROWS_AS(p2p::decode_headers(test::hex("01")), decode_error);
}

TEST_CASE("each family is asked for blocks in the form that it serves whole") {
  using enum p2p::inv_type;
  CHECK(p2p::block_inv_type(chain_family::bch) == block);
  CHECK(p2p::block_inv_type(chain_family::btc) == witness_block);
  CHECK(p2p::block_inv_type(chain_family::ltc) == mweb_block);
  CHECK(p2p::block_inv_type(chain_family::ltc, p2p::service::witness) == witness_block);
  CHECK(p2p::inventory{mweb_block}.is_block());
  CHECK(p2p::inventory{witness_tx}.is_tx());
  CHECK_FALSE(p2p::inventory{p2p::inv_type{3}}.is_block());
}

#pragma once

// Keys from the test vectors of BIP32, BIP49, BIP84, BIP86 and BIP380, and ways to read wallets.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "messages/chain/address.hpp"
#include "messages/chain/address_encodings.hpp"
#include "messages/wallet/exports.hpp"
#include "messages/wallet/wallet.hpp"
#include "tools/simnode/build.hpp"

namespace dovetail::test {

inline const std::string key_a =
    "xpub6ERApfZwUNrhLCkDtcHTcxd75RbzS1ed54G1LkBUHQVHQKqhMkhgbmJbZRkrgZw4koxb5JaHWkY4ALHY2grBGRjaDM"
    "zQLcgJvLJuZZvRcEL";
inline const std::string key_b =
    "xpub68NZiKmJWnxxS6aaHmn81bvJeTESw724CRDs6HbuccFQN9Ku14VQrADWgqbhhTHBaohPX4CjNLf9fq9MYo6oDaPPLP"
    "xSb7gwQN3ih19Zm4Y";
inline const std::string bip49_key =
    "upub5EFU65HtV5TeiSHmZZm7FUffBGy8UKeqp7vw43jYbvZPpoVsgU93oac7Wk3u6moKegAEWtGNF8DehrnHtv21XXEMYR"
    "UocHqguyjknFHYfgY";
inline const std::string bip84_key =
    "zpub6rFR7y4Q2AijBEqTUquhVz398htDFrtymD9xYYfG1m4wAcvPhXNfE3EfH1r1ADqtfSdVCToUG868RvUUkgDKf31mGD"
    "tKsAYz2oz2AGutZYs";
inline const std::string bip86_key =
    "xpub6BgBgsespWvERF3LHQu6CnqdvfEvtMcQjYrcRzx53QJjSxarj2afYWcLteoGVky7D3UKDP9QyrLprQ3VCECoY49yfd"
    "DEHGCtMMj92pReUsQ";
inline const std::string private_key =
    "xprvA1RpRA33e1JQ7ifknakTFpgNXPmW2YvmhqLQYMmrj4xJXXWYpDPS3xz7iAxn8L39njGVyuoseXzU6rcxFLJ8HFsTjS"
    "yQbLYnMpCqE2VbFWc";
inline const std::string wif_key = "L4rK1yDtCWekvXuE6oXD9jCYfFNV2cWRpVuPLBcCU2z8TrisoyY1";
/// The public key of `wif_key`, in its three forms.
inline const std::string x_key = "a34b99f22c790c4e36b2b3c2c35a36db06226e41c692fc82b8b56ac1c540c5bd";
inline const std::string short_key = "03" + x_key;
inline const std::string long_key =
    "04" + x_key + "5b8dec5235a0fa8722476c7709c02559e3aa73aa03918ba2d492eea75abea235";

/// The same key with another version, given in hex.
inline std::string with_version(const std::string& key, std::string_view version) {
  bytes data = decode_base58_check(key).value();
  std::ranges::copy(from_hex(version).value(), data.begin());
  return encode_base58_check(data);
}

/// With the keys above in place of $A, $B, $X, $SHORT and $LONG.
inline std::string with_keys(std::string text) {
  for (const auto& [name, key] : std::map<std::string, std::string>{{"$A", key_a},
                                                                    {"$B", key_b},
                                                                    {"$X", x_key},
                                                                    {"$SHORT", short_key},
                                                                    {"$LONG", long_key}}) {
    text = wallet::replacing(text, name, key);
  }
  return text;
}

inline std::vector<wallet::script_chain> chains_of(const std::string& text,
                                                   std::string_view net = "btc-mainnet") {
  return wallet::read_wallet(with_keys(text), simnode::network_named(net));
}

/// Each chain's, without checksums.
inline std::string descriptors_of(const std::string& text, std::string_view net = "btc-mainnet") {
  std::string all;
  for (const auto& chain : chains_of(text, net)) {
    all += fmt::format("{}{}{}", all.empty() ? "" : " ", chain.is_change ? "change:" : "",
                       wallet::without_checksum(chain.descriptor));
  }
  return all;
}

inline std::string address_at(const wallet::script_chain& chain, std::uint32_t index,
                              std::string_view net = "btc-mainnet") {
  return script_to_address(chain.script_at(index), simnode::network_named(net)).value();
}

/// It is refused for this cause, in words that hold nothing as long as a key.
inline void check_refused(const std::string& text, const std::string& cause,
                          std::string_view net = "btc-mainnet") {
  std::string refusal;
  try {
    chains_of(text, net);
  } catch (const wallet::wallet_error& problem) {
    refusal = problem.what();
  }
  INFO(text.substr(0, 300), " gave: ", refusal);
  CHECK(refusal.find(cause) != std::string::npos);
  for (const std::string_view word : wallet::split_at(refusal, ' ')) CHECK(word.size() < 25);
}

}  // namespace dovetail::test

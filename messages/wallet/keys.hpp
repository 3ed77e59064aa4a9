#pragma once

// Public keys, and the arithmetic of BIP32 and BIP341 on them. What fails throws `wallet_error`.

#include "messages/chain/network.hpp"
#include "messages/wallet/limits.hpp"

namespace dovetail::wallet {

/// Steps from here up are hardened.
inline constexpr std::uint32_t first_hardened = 1U << 31;

/// What the prefix of an extended key says of its scripts, by SLIP-132.
enum class key_purpose { unstated, nested_segwit, segwit, nested_multisig, multisig };

/// Whether it has the addresses of a test network.
inline bool is_for_tests(const network& net) { return net.p2pkh_version == 111; }

class extended_key {
public:
  /// Refuses a private key, and one whose prefix belongs to another network.
  static extended_key parse(std::string_view text, const network& net);

  key_purpose purpose() const { return purpose_; }
  /// Whether its prefix, or its place in BIP48's tree, makes it one of a multisig's keys.
  bool is_cosigner() const;
  /// With the prefix that descriptors use, which is `xpub` or `tpub`.
  std::string text() const;
  /// Compressed.
  byte_view public_key() const { return key_; }

  /// `index` is not hardened.
  extended_key child(std::uint32_t index) const;

  /// Whether the two have the same children.
  friend bool operator==(const extended_key& left, const extended_key& right) {
    return left.key_ == right.key_ && left.chain_code_ == right.chain_code_;
  }

private:
  key_purpose purpose_ = key_purpose::unstated;
  bool is_for_tests_ = false;
  /// The depth, the parent's fingerprint and the child number, as they are serialised.
  std::array<std::uint8_t, 9> lineage_{};
  std::array<std::uint8_t, 32> chain_code_{};
  std::array<std::uint8_t, 33> key_{};
  /// The library's own form of the key, which saves a square root for each child.
  std::array<std::uint8_t, 64> point_{};
};

/// Whether it is a point of the curve, compressed or uncompressed.
bool is_public_key(byte_view key);
/// The 32 bytes that `tr(KEY)` pays to. `key` is compressed.
bytes taproot_output_key(byte_view key);

/// The refusal of any private key.
wallet_error private_key_error();
/// Whether a word is an extended private key, even a mistyped one, or a key in WIF.
bool is_private_key(std::string_view word);

}  // namespace dovetail::wallet

#include "messages/wallet/keys.hpp"

#include <fmt/format.h>
#include <openssl/hmac.h>
#include <secp256k1_extrakeys.h>

#include <algorithm>
#include <atomic>
#include <boost/endian/conversion.hpp>

#include "messages/chain/address_encodings.hpp"
#include "messages/chain/codec.hpp"
#include "messages/chain/hash160.hpp"

namespace dovetail::wallet {
namespace {

constexpr std::size_t extended_key_characters = 111;
constexpr std::size_t extended_key_bytes = 78;

struct key_prefix {
  std::uint32_t version;
  std::string_view name;
  key_purpose purpose;
  bool is_for_tests;
  bool is_litecoin_only = false;
};

/// The first two are the ones that descriptors use.
constexpr std::array<key_prefix, 13> key_prefixes{{
    {0x0488b21e, "xpub", key_purpose::unstated, false},
    {0x043587cf, "tpub", key_purpose::unstated, true},
    {0x049d7cb2, "ypub", key_purpose::nested_segwit, false},
    {0x044a5262, "upub", key_purpose::nested_segwit, true},
    {0x04b24746, "zpub", key_purpose::segwit, false},
    {0x045f1cf6, "vpub", key_purpose::segwit, true},
    {0x0295b43f, "Ypub", key_purpose::nested_multisig, false},
    {0x024289ef, "Upub", key_purpose::nested_multisig, true},
    {0x02aa7ed3, "Zpub", key_purpose::multisig, false},
    {0x02575483, "Vpub", key_purpose::multisig, true},
    {0x019da462, "Ltub", key_purpose::unstated, false, true},
    {0x0436f6e1, "ttub", key_purpose::unstated, true, true},
    {0x01b26ef6, "Mtub", key_purpose::nested_segwit, false, true},
}};

void check_key_network(const key_prefix& prefix, const network& net) {
  // A network with addresses of its own may use either kind of key.
  const bool is_main = net.p2pkh_version == 0 || net.p2pkh_version == 48;
  std::string_view home;
  if (prefix.is_for_tests && is_main) {
    home = "test networks";
  } else if (!prefix.is_for_tests && is_for_tests(net)) {
    home = "main networks";
  } else if (prefix.is_litecoin_only && net.family != chain_family::ltc) {
    home = "Litecoin";
  } else if (prefix.purpose != key_purpose::unstated && net.family == chain_family::bch) {
    home = "networks with SegWit";
  }
  if (home.empty()) return;
  throw wallet_error{fmt::format("this is a key of another network: {} is for {}, not for {}",
                                 prefix.name, home, net.name),
                     true};
}

/// It takes fewer than one hash in 2^127.
wallet_error no_child_error() { return wallet_error{"a key of this wallet has no valid child"}; }

std::optional<secp256k1_pubkey> point_of(byte_view key) {
  // The library also takes "hybrid" keys, which start with 6 or 7, and descriptors do not.
  secp256k1_pubkey point;
  if (key.empty() || key[0] > 4 ||
      secp256k1_ec_pubkey_parse(secp256k1_context_static, &point, key.data(), key.size()) == 0) {
    return {};
  }
  return point;
}

std::array<std::uint8_t, 33> compressed(const secp256k1_pubkey& point) {
  std::array<std::uint8_t, 33> key{};
  std::size_t size = key.size();
  secp256k1_ec_pubkey_serialize(secp256k1_context_static, key.data(), &size, &point,
                                SECP256K1_EC_COMPRESSED);
  return key;
}

secp256k1_pubkey sum_of(std::span<const secp256k1_pubkey* const> points) {
  secp256k1_pubkey sum;
  if (secp256k1_ec_pubkey_combine(secp256k1_context_static, &sum, points.data(), points.size()) ==
      0) {
    throw no_child_error();
  }
  return sum;
}

/// Entry 255 * P + B - 1 is the generator times byte B at place P, counted from the lowest.
std::vector<secp256k1_pubkey> multiples_of_generator() {
  constexpr std::string_view generator =
      "0279be667ef9dcbbac55a06295ce870b07029bfcdb2dce28d959f2815b16f81798";
  std::vector<secp256k1_pubkey> table(std::size_t{255} * 32,
                                      point_of(from_hex(generator).value()).value());
  for (std::size_t at = 1; at < table.size(); ++at) {
    table[at] = sum_of(
        std::array<const secp256k1_pubkey*, 2>{&table[at - 1], &table[(at - 1) / 255 * 255]});
  }
  return table;
}

/// Adds `factor`, which has 32 bytes, times the generator.
///
/// To add up 32 ready multiples takes half the time of multiplying. Making them takes as long as
/// 600 keys do, so a process that derives few does without. Nothing here is secret from the
/// machine.
void add_to_point(secp256k1_pubkey& point, const std::uint8_t* factor) {
  constexpr std::uint64_t uses_before_table = 200;
  static std::atomic<std::uint64_t> uses = 0;
  if (secp256k1_ec_seckey_verify(secp256k1_context_static, factor) == 0) throw no_child_error();
  if (++uses <= uses_before_table) {
    if (secp256k1_ec_pubkey_tweak_add(secp256k1_context_static, &point, factor) == 0) {
      throw no_child_error();
    }
    return;
  }
  static const std::vector<secp256k1_pubkey> table = multiples_of_generator();
  std::array<const secp256k1_pubkey*, 33> terms{&point};
  std::size_t count = 1;
  for (std::size_t place = 0; place < 32; ++place) {
    if (const std::size_t byte = factor[31 - place])
      terms[count++] = &table[255 * place + byte - 1];
  }
  point = sum_of(std::span{terms}.first(count));
}

}  // namespace

extended_key extended_key::parse(std::string_view text, const network& net) {
  if (is_private_key(text)) throw private_key_error();
  if (text.size() != extended_key_characters) {
    throw wallet_error{fmt::format("an extended key has {} characters, and this one has {}",
                                   extended_key_characters, text.size())};
  }
  const auto data = decode_base58_check(text);
  if (!data || data->size() != extended_key_bytes) {
    throw wallet_error{"an extended key has a wrong checksum: look for a mistyped character"};
  }
  byte_reader fields{*data};
  const std::uint32_t version = boost::endian::load_big_u32(fields.take(4).data());
  extended_key key;
  for (const auto field :
       std::initializer_list<std::span<std::uint8_t>>{key.lineage_, key.chain_code_, key.key_}) {
    std::ranges::copy(fields.take(field.size()), field.begin());
  }
  if (key.key_[0] == 0) throw private_key_error();
  const auto* prefix = std::ranges::find(key_prefixes, version, &key_prefix::version);
  if (prefix == key_prefixes.end()) {
    throw wallet_error{"an extended key has a prefix that no network here uses"};
  }
  check_key_network(*prefix, net);
  if (key.lineage_[0] == 0 && key.lineage_ != decltype(lineage_){}) {
    throw wallet_error{
        "an extended key is malformed: it has depth 0, and yet a parent or an index"};
  }
  const auto point = point_of(key.key_);
  if (!point) throw wallet_error{"an extended key is malformed: it is not a point of the curve"};
  key.point_ = std::bit_cast<decltype(point_)>(*point);
  key.purpose_ = prefix->purpose;
  key.is_for_tests_ = prefix->is_for_tests;
  return key;
}

bool extended_key::is_cosigner() const {
  if (purpose_ == key_purpose::nested_multisig || purpose_ == key_purpose::multisig) return true;
  const std::uint32_t step = boost::endian::load_big_u32(&lineage_[5]);
  return purpose_ == key_purpose::unstated && lineage_[0] == 4 &&
         (step == first_hardened + 1 || step == first_hardened + 2);
}

std::string extended_key::text() const {
  bytes data;
  byte_writer{data}
      .u32(boost::endian::native_to_big(key_prefixes[is_for_tests_ ? 1 : 0].version))
      .raw(lineage_)
      .raw(chain_code_)
      .raw(key_);
  return encode_base58_check(data);
}

extended_key extended_key::child(std::uint32_t index) const {
  std::array<std::uint8_t, 37> message{};
  std::ranges::copy(key_, message.begin());
  boost::endian::store_big_u32(&message[key_.size()], index);
  std::array<std::uint8_t, 64> digest{};
  if (HMAC(EVP_sha512(), chain_code_.data(), static_cast<int>(chain_code_.size()), message.data(),
           message.size(), digest.data(), nullptr) == nullptr) {
    throw std::runtime_error{"OpenSSL has no HMAC-SHA512"};
  }
  auto point = std::bit_cast<secp256k1_pubkey>(point_);
  add_to_point(point, digest.data());

  extended_key next = *this;
  ++next.lineage_[0];
  std::copy_n(hash160(key_).begin(), 4, &next.lineage_[1]);
  boost::endian::store_big_u32(&next.lineage_[5], index);
  std::copy_n(&digest[32], 32, next.chain_code_.begin());
  next.key_ = compressed(point);
  next.point_ = std::bit_cast<decltype(point_)>(point);
  return next;
}

bool is_public_key(byte_view key) { return point_of(key).has_value(); }

bytes taproot_output_key(byte_view key) {
  static const hash256 tag = sha256(as_byte_view("TapTweak"));
  bytes tagged;
  byte_writer{tagged}.hash(tag).hash(tag).raw(key.subspan(1));
  bytes with_even_y = to_bytes(key);
  with_even_y.at(0) = 2;
  secp256k1_pubkey point = point_of(with_even_y).value();
  add_to_point(point, sha256(tagged).data.data());
  const auto output = compressed(point);
  return {output.begin() + 1, output.end()};
}

wallet_error private_key_error() {
  return wallet_error{
      "this holds a private key, which Dovetail never takes: export the wallet's public key or "
      "its public descriptors instead"};
}

bool is_private_key(std::string_view word) {
  constexpr std::size_t wif_characters_min = 51;
  if (word.size() < wif_characters_min) return false;
  if (word.substr(1, 3) == "prv" || word.substr(1, 3) == "tpv") return true;
  const auto data =
      word.size() <= wif_characters_min + 1 ? decode_base58_check(word) : std::nullopt;
  // A P2SH32 address in Base58 is as long, but its version has no top bit.
  return data && (data->size() == 33 || data->size() == 34) && data->front() >= 0x80 &&
         data->front() != 196;
}

}  // namespace dovetail::wallet

#include "messages/chain/address.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "messages/chain/address_encodings.hpp"
#include "messages/chain/codec.hpp"
#include "messages/chain/script.hpp"
#include "messages/chain/text.hpp"

namespace dovetail {
namespace {

/// The longest that any of the encodings allows is about 120.
constexpr std::size_t address_characters_max = 150;
constexpr std::uint8_t cashaddr_p2sh_bit = 1;
constexpr std::uint8_t cashaddr_token_bit = 2;

/// An address whose checksum holds, not yet matched with a network.
struct decoded_address {
  enum class encoding { base58, cashaddr, segwit };

  encoding form;
  /// CashAddr and segwit.
  std::string prefix;
  /// The Base58 version byte, the CashAddr type or the witness version.
  std::uint8_t version = 0;
  bytes payload;
};

bool has_mixed_case(std::string_view text) {
  const auto has = [text](char first, char last) {
    return std::ranges::any_of(text, [=](char c) { return first <= c && c <= last; });
  };
  return has('a', 'z') && has('A', 'Z');
}

std::optional<decoded_address> decode_base32_address(std::string_view text, const network& net,
                                                     std::span<const network> known) {
  using enum decoded_address::encoding;
  const std::size_t colon = text.find(':');
  std::vector<std::string_view> prefixes{text.substr(0, colon)};
  if (colon == std::string_view::npos) {
    prefixes = {net.address_prefix, "bitcoincash", "bchtest", "bchreg"};
    for (const network& other : known) prefixes.emplace_back(other.address_prefix);
  }
  const std::string_view body = colon == std::string_view::npos ? text : text.substr(colon + 1);
  for (const std::string_view prefix : prefixes) {
    if (auto found = decode_cashaddr(prefix, body)) {
      return decoded_address{cashaddr, std::string{prefix}, found->type, std::move(found->hash)};
    }
  }
  const std::size_t separator = text.rfind('1');
  if (separator == std::string_view::npos) return std::nullopt;
  const std::string_view prefix = text.substr(0, separator);
  auto found = decode_segwit(prefix, text.substr(separator + 1));
  if (!found) return std::nullopt;
  return decoded_address{segwit, std::string{prefix}, found->version, std::move(found->program)};
}

/// Why `text`, which no encoding accepts, is not an address.
std::string_view likely_cause(std::string_view text) {
  if (!std::ranges::all_of(text, [](unsigned char c) { return std::isalnum(c) || c == ':'; })) {
    return "it has characters other than letters and digits";
  }
  if (text.size() >= 40 && from_hex(text)) return "it is hex, like a hash or a script";
  if (text.size() < 25) return "it is too short";
  if (text.size() <= 35 && !has_mixed_case(text)) {
    return "its checksum is wrong (letter case matters in a Base58 address)";
  }
  return "its checksum or length is wrong, so look for a mistyped or missing character";
}

/// Two kinds of address never appear on the chain, so no index can say what they were paid.
void refuse_hidden_address(std::string_view lower_case) {
  constexpr std::size_t characters_min = 100;
  const std::string_view prefix = lower_case.substr(0, lower_case.rfind('1'));
  if (lower_case.size() < characters_min) return;
  if (prefix == "ltcmweb" || prefix == "tmweb") {
    throw address_error{"MWEB addresses are not indexed: only their wallet can see what they hold"};
  }
  if (prefix == "sp" || prefix == "tsp" || prefix == "sprt") {
    throw address_error{
        "silent payment addresses are not indexed: only their wallet can see what they hold"};
  }
}

decoded_address decode_address(std::string_view text, const network& net,
                               std::span<const network> known) {
  const auto refuse = [text](std::string_view cause) {
    return address_error{fmt::format("{} is not an address: {}", in_quotes(text), cause)};
  };
  if (text.empty()) throw address_error{"the address is empty"};
  if (text.size() > address_characters_max) throw refuse("it is too long");
  if (const auto data = decode_base58_check(text)) {
    const bool is_p2sh32 = data->size() == 33 && net.family == chain_family::bch &&
                           std::ranges::count(net.p2sh_versions, data->front()) > 0;
    // The text is left out, because most such strings are keys.
    if (data->size() != 21 && !is_p2sh32) {
      throw address_error{"this Base58 string is not an address: it may be a key"};
    }
    return {decoded_address::encoding::base58, "", data->front(), {data->begin() + 1, data->end()}};
  }
  const std::string lower_case = to_lower(text);
  refuse_hidden_address(lower_case);
  auto found = decode_base32_address(lower_case, net, known);
  if (!found) throw refuse(likely_cause(text));
  // Both specifications forbid it. A CashAddr's prefix is a URI scheme, and gets typed as one.
  if (has_mixed_case(text.substr(text.find(':') + 1))) {
    throw refuse("it mixes upper and lower case");
  }
  return std::move(*found);
}

bool belongs_to(const decoded_address& address, const network& net) {
  using enum decoded_address::encoding;
  if (address.form == base58) {
    return address.version == net.p2pkh_version ||
           std::ranges::count(net.p2sh_versions, address.version) > 0;
  }
  return address.prefix == net.address_prefix &&
         (address.form == cashaddr) == (net.family == chain_family::bch);
}

std::string home_of(const decoded_address& address, std::span<const network> known) {
  std::vector<std::string_view> names;
  for (const network& other : known) {
    if (belongs_to(address, other)) names.emplace_back(other.name);
  }
  if (!names.empty()) return fmt::format("{}", fmt::join(names, ", "));
  if (address.prefix.empty()) return fmt::format("version byte {}", address.version);
  return "prefix " + in_quotes(address.prefix);
}

std::optional<bytes> cashaddr_script(std::uint8_t type, byte_view hash) {
  if (type > (cashaddr_token_bit | cashaddr_p2sh_bit)) return std::nullopt;
  const bool is_p2sh = (type & cashaddr_p2sh_bit) != 0;
  if (hash.size() != 20 && !(is_p2sh && hash.size() == 32)) return std::nullopt;
  return is_p2sh ? p2sh_script(hash) : p2pkh_script(hash);
}

std::optional<std::string> hash_address(const script_form& form, const network& net,
                                        address_style style) {
  const bool is_p2sh = form.type != script_type::p2pkh;
  const bool is_bch = net.family == chain_family::bch;
  if (is_bch && style != address_style::legacy) {
    const std::uint8_t type = (is_p2sh ? cashaddr_p2sh_bit : 0) |
                              (style == address_style::token_aware ? cashaddr_token_bit : 0);
    return encode_cashaddr(net.address_prefix, {type, to_bytes(form.payload)});
  }
  if (form.type == script_type::p2sh32 && !is_bch) return std::nullopt;
  if (is_p2sh && net.p2sh_versions.empty()) return std::nullopt;
  bytes data;
  byte_writer{data}.u8(is_p2sh ? net.p2sh_versions.front() : net.p2pkh_version).raw(form.payload);
  return encode_base58_check(data);
}

}  // namespace

bytes address_to_script(std::string_view text, const network& net, std::span<const network> known) {
  using enum decoded_address::encoding;
  text = trim(text);
  const decoded_address address = decode_address(text, net, known);
  if (!belongs_to(address, net)) {
    throw address_error{fmt::format("{} is an address of another network ({}), not of {}",
                                    in_quotes(text), home_of(address, known), net.name),
                        true};
  }
  if (address.form == segwit) return witness_script(address.version, address.payload);
  if (address.form == base58) {
    return address.version == net.p2pkh_version ? p2pkh_script(address.payload)
                                                : p2sh_script(address.payload);
  }
  if (auto script = cashaddr_script(address.version, address.payload)) return std::move(*script);
  throw address_error{fmt::format("{} has CashAddr type {} and a {}-byte hash: no script has that",
                                  in_quotes(text), address.version, address.payload.size())};
}

std::optional<std::string> script_to_address(byte_view locking_bytecode, const network& net,
                                             address_style style) {
  const script_form form = classify_script(locking_bytecode);
  switch (form.type) {
    case script_type::p2pkh:
    case script_type::p2sh:
    case script_type::p2sh32:
      return hash_address(form, net, style);
    case script_type::p2wpkh:
    case script_type::p2wsh:
    case script_type::p2tr:
    case script_type::witness_unknown: {
      const script_type own = script_type_on(net.family, locking_bytecode);
      // MWEB's own scripts have the shape of an address, but what is paid to one is lost.
      const bool is_mweb = own == script_type::mweb_hogaddr || own == script_type::mweb_pegin;
      if (net.family == chain_family::bch || is_mweb) return std::nullopt;
      // OP_0 is 0x00, and OP_1 to OP_16 are 0x51 to 0x60.
      const std::uint8_t version = locking_bytecode[0] == 0 ? 0 : locking_bytecode[0] - 0x50;
      return encode_segwit(net.address_prefix, {version, to_bytes(form.payload)});
    }
    default:
      return std::nullopt;
  }
}

}  // namespace dovetail

#include "storage/esplora/script_text.hpp"

#include <algorithm>
#include <utility>

namespace dovetail::esplora {
namespace {

constexpr std::uint8_t first_long_push = 0x4c;

std::string opcode_word(std::uint8_t opcode, chain_family family) {
  if (opcode == 0) return "OP_0";
  if (opcode < first_long_push) return fmt::format("OP_PUSHBYTES_{}", opcode);
  if (opcode < 0x4f) return fmt::format("OP_PUSHDATA{}", 1 << (opcode - first_long_push));
  if (opcode == 0x4f) return "OP_PUSHNUM_NEG1";
  if (opcode > 0x50 && opcode <= 0x60) return fmt::format("OP_PUSHNUM_{}", opcode - 0x50);
  if (opcode == 0xb1) return "OP_CLTV";
  if (opcode == 0xb2) return "OP_CSV";
  if (opcode == 0xff) return "OP_INVALIDOPCODE";
  const std::string name = disassemble({&opcode, 1}, family);
  return name.starts_with("OP_UNKNOWN") ? fmt::format("OP_RETURN_{}", opcode) : name;
}

using opcode_words = std::array<std::string, 256>;

opcode_words words_of(chain_family family) {
  opcode_words words;
  for (std::size_t opcode = 0; opcode < words.size(); ++opcode)
    words[opcode] = opcode_word(static_cast<std::uint8_t>(opcode), family);
  return words;
}

/// Whether a script that starts with it fails on Bitcoin and Litecoin, whatever follows.
bool always_fails(std::uint8_t opcode) {
  constexpr std::uint8_t first_unassigned = 0xba;
  constexpr auto reserved_or_disabled =
      std::to_array<std::uint8_t>({0x50, 0x62, 0x65, 0x66, 0x7e, 0x7f, 0x80, 0x81, 0x83, 0x84, 0x85,
                                   0x86, 0x89, 0x8a, 0x8d, 0x8e, 0x95, 0x96, 0x97, 0x98, 0x99});
  return opcode >= first_unassigned || std::ranges::binary_search(reserved_or_disabled, opcode);
}

/// Esplora does not look at whether the bytes can be a key.
bool has_shape_of_p2pk(byte_view script) {
  constexpr std::uint8_t checksig = 0xac;
  return (script.size() == 35 || script.size() == 67) && script.front() == script.size() - 2 &&
         script.back() == checksig;
}

}  // namespace

void write_assembly(byte_view script, chain_family family, json_text& out) {
  static const opcode_words cash_words = words_of(chain_family::bch);
  static const opcode_words bitcoin_words = words_of(chain_family::btc);
  const opcode_words& words = family == chain_family::bch ? cash_words : bitcoin_words;
  out << "\"";
  std::string_view separator;
  for (script_reader reader{script}; const auto step = reader.next();) {
    const bool lacks_length = step->truncated && step->data.data() == nullptr;
    if (lacks_length) {
      out << "<unexpected end>";
      break;
    }
    out << std::exchange(separator, " ") << words[step->opcode];
    if (step->truncated) {
      out << " <push past end>";
    } else if (!step->data.empty()) {
      out << " " << to_hex(step->data);
    }
  }
  out << "\"";
}

std::string_view type_name(byte_view script, chain_family family) {
  using enum script_type;
  if (script.empty()) return "empty";
  if (has_shape_of_p2pk(script)) return "p2pk";
  switch (const script_type type = script_type_on(family, script)) {
    case p2pkh:
    case p2sh:
    case p2sh32:
    case multisig:
      return to_string(type);
    case p2wpkh:
      return "v0_p2wpkh";
    case p2wsh:
      return "v0_p2wsh";
    case p2tr:
      return "v1_p2tr";
    case p2a:
      return "anchor";
    case data_carrier:
      return "op_return";
    default:
      return family != chain_family::bch && always_fails(script.front()) ? "provably_unspendable"
                                                                         : "unknown";
  }
}

inner_scripts inner_scripts_of(byte_view spent_script, byte_view unlocking_bytecode,
                               std::span<const byte_view> witness, chain_family family) {
  using enum script_type;
  constexpr std::uint8_t annex_tag = 0x50;
  inner_scripts found;
  const script_type type = script_type_on(family, spent_script);
  if (type == p2sh || type == p2sh32) {
    for (script_reader reader{unlocking_bytecode}; const auto step = reader.next();)
      found.redeem = step->is_push() && !step->truncated ? std::optional{step->data} : std::nullopt;
  }
  if (witness.empty()) return found;
  if (type == p2wsh || (found.redeem && classify_script(*found.redeem).type == p2wsh)) {
    found.witness = witness.back();
  } else if (type == p2tr) {
    // The leaf is followed by the control block, and perhaps an annex.
    const bool has_annex = !witness.back().empty() && witness.back().front() == annex_tag;
    const std::size_t from_end = has_annex ? 3 : 2;
    if (witness.size() >= from_end) found.witness = witness[witness.size() - from_end];
  }
  return found;
}

}  // namespace dovetail::esplora

#include <fmt/format.h>

#include "messages/chain/script.hpp"

namespace dovetail {
namespace {

constexpr std::uint8_t first_named_opcode = 0x4f;

// clang-format off
/// Bitcoin Cash's, sixteen to each comment. An empty name is an unassigned opcode.
constexpr auto opcode_names = std::to_array<std::string_view>({
    /* 4f */ "1NEGATE",
    /* 50 */ "RESERVED", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14",
    "15",
    /* 60 */ "16", "NOP", "VER", "IF", "NOTIF", "BEGIN", "UNTIL", "ELSE", "ENDIF", "VERIFY",
    "RETURN", "TOALTSTACK", "FROMALTSTACK", "2DROP", "2DUP", "3DUP",
    /* 70 */ "2OVER", "2ROT", "2SWAP", "IFDUP", "DEPTH", "DROP", "DUP", "NIP", "OVER", "PICK",
    "ROLL", "ROT", "SWAP", "TUCK", "CAT", "SPLIT",
    /* 80 */ "NUM2BIN", "BIN2NUM", "SIZE", "INVERT", "AND", "OR", "XOR", "EQUAL", "EQUALVERIFY",
    "DEFINE", "INVOKE", "1ADD", "1SUB", "LSHIFTNUM", "RSHIFTNUM", "NEGATE",
    /* 90 */ "ABS", "NOT", "0NOTEQUAL", "ADD", "SUB", "MUL", "DIV", "MOD", "LSHIFTBIN", "RSHIFTBIN",
    "BOOLAND", "BOOLOR", "NUMEQUAL", "NUMEQUALVERIFY", "NUMNOTEQUAL", "LESSTHAN",
    /* a0 */ "GREATERTHAN", "LESSTHANOREQUAL", "GREATERTHANOREQUAL", "MIN", "MAX", "WITHIN",
    "RIPEMD160", "SHA1", "SHA256", "HASH160", "HASH256", "CODESEPARATOR", "CHECKSIG",
    "CHECKSIGVERIFY", "CHECKMULTISIG", "CHECKMULTISIGVERIFY",
    /* b0 */ "NOP1", "CHECKLOCKTIMEVERIFY", "CHECKSEQUENCEVERIFY", "NOP4", "NOP5", "NOP6", "NOP7",
    "NOP8", "NOP9", "NOP10", "CHECKDATASIG", "CHECKDATASIGVERIFY", "REVERSEBYTES", "", "", "",
    /* c0 */ "INPUTINDEX", "ACTIVEBYTECODE", "TXVERSION", "TXINPUTCOUNT", "TXOUTPUTCOUNT",
    "TXLOCKTIME", "UTXOVALUE", "UTXOBYTECODE", "OUTPOINTTXHASH", "OUTPOINTINDEX", "INPUTBYTECODE",
    "INPUTSEQUENCENUMBER", "OUTPUTVALUE", "OUTPUTBYTECODE", "UTXOTOKENCATEGORY",
    "UTXOTOKENCOMMITMENT",
    /* d0 */ "UTXOTOKENAMOUNT", "OUTPUTTOKENCATEGORY", "OUTPUTTOKENCOMMITMENT",
    "OUTPUTTOKENAMOUNT"});
// clang-format on
static_assert(first_named_opcode + opcode_names.size() == 0xd4);

/// Where Bitcoin and Litecoin differ. They have no opcode after the last of these.
constexpr auto bitcoin_names =
    std::to_array<std::pair<std::uint8_t, std::string_view>>({{0x65, "VERIF"},
                                                              {0x66, "VERNOTIF"},
                                                              {0x7f, "SUBSTR"},
                                                              {0x80, "LEFT"},
                                                              {0x81, "RIGHT"},
                                                              {0x89, "RESERVED1"},
                                                              {0x8a, "RESERVED2"},
                                                              {0x8d, "2MUL"},
                                                              {0x8e, "2DIV"},
                                                              {0x98, "LSHIFT"},
                                                              {0x99, "RSHIFT"},
                                                              {0xba, "CHECKSIGADD"}});

std::string_view opcode_name(std::uint8_t opcode, chain_family family) {
  if (family != chain_family::bch) {
    for (const auto& [code, name] : bitcoin_names) {
      if (code == opcode) return name;
    }
    if (opcode > bitcoin_names.back().first) return {};
  }
  const std::size_t index = opcode - first_named_opcode;
  return index < opcode_names.size() ? opcode_names[index] : std::string_view{};
}

std::string instruction_text(const instruction& step, chain_family family) {
  if (step.truncated) return to_hex(step.data) + "[truncated]";
  if (step.is_push()) return step.data.empty() ? "OP_0" : to_hex(step.data);
  const std::string_view name = opcode_name(step.opcode, family);
  return name.empty() ? fmt::format("OP_UNKNOWN{}", step.opcode) : fmt::format("OP_{}", name);
}

}  // namespace

std::string disassemble(byte_view script, chain_family family) {
  std::string text;
  for (script_reader reader{script}; const auto next = reader.next();) {
    if (!text.empty()) text += ' ';
    text += instruction_text(*next, family);
  }
  return text;
}

}  // namespace dovetail

#include <fmt/format.h>

#include "messages/chain/script.hpp"

namespace dovetail {
namespace {

constexpr std::uint8_t first_named_opcode = 0x4f;

// clang-format off
/// Sixteen opcodes to each comment. An empty name is an unassigned opcode.
constexpr auto opcode_names = std::to_array<std::string_view>({
    /* 4f */ "1NEGATE",
    /* 50 */ "RESERVED", "1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12", "13", "14",
    "15",
    /* 60 */ "16", "NOP", "VER", "IF", "NOTIF", "VERIF", "VERNOTIF", "ELSE", "ENDIF", "VERIFY",
    "RETURN", "TOALTSTACK", "FROMALTSTACK", "2DROP", "2DUP", "3DUP",
    /* 70 */ "2OVER", "2ROT", "2SWAP", "IFDUP", "DEPTH", "DROP", "DUP", "NIP", "OVER", "PICK",
    "ROLL", "ROT", "SWAP", "TUCK", "CAT", "SPLIT",
    /* 80 */ "NUM2BIN", "BIN2NUM", "SIZE", "INVERT", "AND", "OR", "XOR", "EQUAL", "EQUALVERIFY",
    "RESERVED1", "RESERVED2", "1ADD", "1SUB", "2MUL", "2DIV", "NEGATE",
    /* 90 */ "ABS", "NOT", "0NOTEQUAL", "ADD", "SUB", "MUL", "DIV", "MOD", "LSHIFT", "RSHIFT",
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

std::string instruction_text(const instruction& step) {
  if (step.truncated) return to_hex(step.data) + "[truncated]";
  if (step.is_push()) return step.data.empty() ? "OP_0" : to_hex(step.data);
  const std::size_t index = step.opcode - first_named_opcode;
  if (index >= opcode_names.size() || opcode_names[index].empty()) {
    return fmt::format("OP_UNKNOWN{}", step.opcode);
  }
  return fmt::format("OP_{}", opcode_names[index]);
}

}  // namespace

std::string disassemble(byte_view script) {
  std::string text;
  for (script_reader reader{script}; const auto next = reader.next();) {
    if (!text.empty()) text += ' ';
    text += instruction_text(*next);
  }
  return text;
}

}  // namespace dovetail

#pragma once

#include "messages/chain/network.hpp"

namespace dovetail {

inline constexpr std::uint8_t op_return = 0x6a;
/// Nodes run no longer script, and keep no output that has one.
inline constexpr std::size_t script_bytes_max = 10'000;

enum class script_type {
  nonstandard,
  p2pk,
  p2pkh,
  p2sh,
  p2sh32,
  p2wpkh,
  p2wsh,
  p2tr,
  /// Any other witness version or length, Litecoin's MWEB scripts included.
  witness_unknown,
  multisig,
  /// Anything that starts with OP_RETURN.
  data_carrier,
  // Only `script_type_on` gives these.
  /// Bitcoin Cash: any other script of up to 201 bytes.
  p2s,
  /// Bitcoin: the anchor that anyone may spend to add a fee.
  p2a,
  mweb_hogaddr,
  mweb_pegin,
};

/// The enumerator's name.
std::string_view to_string(script_type type);

struct script_form {
  script_type type = script_type::nonstandard;
  /// The hash, key or witness program. Empty for the other types.
  byte_view payload;
};

/// Goes by shape alone, whatever the network. `script` has no token prefix.
script_form classify_script(byte_view script);
/// What the nodes of one family take it for today.
script_type script_type_on(chain_family family, byte_view script);

/// `hash` has 20 bytes.
bytes p2pkh_script(byte_view hash);
/// `hash` has 20 bytes, or 32 for P2SH32.
bytes p2sh_script(byte_view hash);
/// `version` is 0 to 16, and `program` has 2 to 40 bytes.
bytes witness_script(std::uint8_t version, byte_view program);
/// Appends a push of `data` with the shortest length prefix.
void append_push(bytes& script, byte_view data);

struct instruction {
  std::uint8_t opcode = 0;
  /// What a push carries.
  byte_view data;
  /// The script ended inside this push, and `data` is what there was of it.
  bool truncated = false;

  /// OP_0 to OP_PUSHDATA4.
  bool is_push() const { return opcode <= 0x4e; }
};

/// Reads any bytes as instructions: `while (auto next = reader.next())`.
class script_reader {
public:
  explicit script_reader(byte_view script) : rest_{script} {}
  std::optional<instruction> next();

private:
  byte_view rest_;
};

/// "OP_DUP OP_HASH160 62e907b1... OP_EQUALVERIFY OP_CHECKSIG".
std::string disassemble(byte_view script, chain_family family = chain_family::bch);

/// Chaingraph's pattern: hex of the opcodes, without the lengths and data of pushes.
std::string bytecode_pattern(byte_view script);
/// Chaingraph's pattern of the redeem script, which it takes to be the last push.
std::optional<std::string> redeem_bytecode_pattern(byte_view unlocking_bytecode);

}  // namespace dovetail

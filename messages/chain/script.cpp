#include "messages/chain/script.hpp"

#include <algorithm>

#include "messages/chain/codec.hpp"

namespace dovetail {
namespace {

constexpr std::uint8_t op_0 = 0x00;
constexpr std::uint8_t op_pushdata1 = 0x4c;
constexpr std::uint8_t op_pushdata2 = 0x4d;
constexpr std::uint8_t op_pushdata4 = 0x4e;
constexpr std::uint8_t op_1 = 0x51;
constexpr std::uint8_t op_16 = 0x60;
constexpr std::uint8_t op_dup = 0x76;
constexpr std::uint8_t op_equal = 0x87;
constexpr std::uint8_t op_equalverify = 0x88;
constexpr std::uint8_t op_hash160 = 0xa9;
constexpr std::uint8_t op_hash256 = 0xaa;
constexpr std::uint8_t op_checksig = 0xac;
constexpr std::uint8_t op_checkmultisig = 0xae;

/// Whether `script` is `before`, a direct push of `size` bytes, and `after`.
bool wraps_push(byte_view script, std::initializer_list<std::uint8_t> before, std::size_t size,
                std::initializer_list<std::uint8_t> after) {
  return script.size() == before.size() + 1 + size + after.size() &&
         script[before.size()] == size && std::ranges::equal(script.first(before.size()), before) &&
         std::ranges::equal(script.last(after.size()), after);
}

bool is_small_number(std::uint8_t opcode) { return opcode >= op_1 && opcode <= op_16; }

bool is_public_key(byte_view key) {
  if (key.size() == 33) return key[0] == 2 || key[0] == 3;
  return key.size() == 65 && (key[0] == 4 || key[0] == 6 || key[0] == 7);
}

std::optional<script_form> witness_form(byte_view script) {
  if (script.size() < 4 || script.size() > 42 || script[1] + 2U != script.size()) return {};
  const byte_view program = script.subspan(2);
  if (script[0] == op_0 && program.size() == 20) return {{script_type::p2wpkh, program}};
  if (script[0] == op_0 && program.size() == 32) return {{script_type::p2wsh, program}};
  if (script[0] == op_1 && program.size() == 32) return {{script_type::p2tr, program}};
  if (is_small_number(script[0])) return {{script_type::witness_unknown, program}};
  return {};
}

bool is_multisig(byte_view script) {
  if (script.size() < 3 || script.back() != op_checkmultisig) return false;
  const std::uint8_t required = script.front();
  const std::uint8_t total = script[script.size() - 2];
  if (!is_small_number(required) || !is_small_number(total) || required > total) return false;
  int keys = 0;
  script_reader reader{script.subspan(1, script.size() - 3)};
  for (; const auto next = reader.next(); ++keys) {
    if (next->truncated || !is_public_key(next->data)) return false;
  }
  return keys == total - op_1 + 1;
}

}  // namespace

std::string_view to_string(script_type type) {
  constexpr auto names = std::to_array<std::string_view>(
      {"nonstandard", "p2pk", "p2pkh", "p2sh", "p2sh32", "p2wpkh", "p2wsh", "p2tr",
       "witness_unknown", "multisig", "data_carrier", "p2s", "p2a", "mweb_hogaddr", "mweb_pegin"});
  static_assert(names.size() == static_cast<std::size_t>(script_type::mweb_pegin) + 1);
  return names.at(static_cast<std::size_t>(type));
}

script_form classify_script(byte_view script) {
  if (script.empty()) return {};
  if (wraps_push(script, {op_dup, op_hash160}, 20, {op_equalverify, op_checksig})) {
    return {script_type::p2pkh, script.subspan(3, 20)};
  }
  if (wraps_push(script, {op_hash160}, 20, {op_equal})) {
    return {script_type::p2sh, script.subspan(2, 20)};
  }
  if (wraps_push(script, {op_hash256}, 32, {op_equal})) {
    return {script_type::p2sh32, script.subspan(2, 32)};
  }
  if (script[0] == op_return) return {script_type::data_carrier};
  if (const auto form = witness_form(script)) return *form;
  if (wraps_push(script, {}, script[0], {op_checksig})) {
    const byte_view key = script.subspan(1, script[0]);
    if (is_public_key(key)) return {script_type::p2pk, key};
  }
  return {is_multisig(script) ? script_type::multisig : script_type::nonstandard};
}

script_type script_type_on(chain_family family, byte_view script) {
  using enum script_type;
  constexpr std::size_t p2s_bytes_max = 201;
  constexpr std::uint8_t hogaddr_version = op_1 + 7;
  constexpr std::uint8_t pegin_version = op_1 + 8;
  const auto [shape, payload] = classify_script(script);
  if (family == chain_family::bch) {
    const bool has_own_type = shape != nonstandard && !witness_form(script);
    return has_own_type ? shape : script.size() <= p2s_bytes_max ? p2s : nonstandard;
  }
  if (shape == p2sh32) return nonstandard;
  if (shape != witness_unknown) return shape;
  if (family == chain_family::btc) return to_hex(script) == "51024e73" ? p2a : shape;
  if (payload.size() == 32 && script[0] == hogaddr_version) return mweb_hogaddr;
  return payload.size() == 32 && script[0] == pegin_version ? mweb_pegin : shape;
}

bytes p2pkh_script(byte_view hash) {
  bytes script{op_dup, op_hash160};
  append_push(script, hash);
  script.insert(script.end(), {op_equalverify, op_checksig});
  return script;
}

bytes p2sh_script(byte_view hash) {
  bytes script{hash.size() == 32 ? op_hash256 : op_hash160};
  append_push(script, hash);
  script.push_back(op_equal);
  return script;
}

bytes witness_script(std::uint8_t version, byte_view program) {
  bytes script{version == 0 ? op_0 : static_cast<std::uint8_t>(op_1 + version - 1)};
  append_push(script, program);
  return script;
}

void append_push(bytes& script, byte_view data) {
  byte_writer writer{script};
  if (data.size() < op_pushdata1) {
    writer.u8(static_cast<std::uint8_t>(data.size()));
  } else if (data.size() <= 0xff) {
    writer.u8(op_pushdata1).u8(static_cast<std::uint8_t>(data.size()));
  } else if (data.size() <= 0xffff) {
    writer.u8(op_pushdata2).u16(static_cast<std::uint16_t>(data.size()));
  } else {
    writer.u8(op_pushdata4).u32(static_cast<std::uint32_t>(data.size()));
  }
  writer.raw(data);
}

std::optional<instruction> script_reader::next() {
  if (rest_.empty()) return std::nullopt;
  instruction result{.opcode = rest_.front()};
  rest_ = rest_.subspan(1);
  if (!result.is_push()) return result;
  std::size_t size = result.opcode;
  if (result.opcode >= op_pushdata1) {
    const std::size_t width = std::size_t{1} << (result.opcode - op_pushdata1);
    if (rest_.size() < width) {
      rest_ = {};
      result.truncated = true;
      return result;
    }
    std::memcpy(&size, rest_.data(), width);
    rest_ = rest_.subspan(width);
  }
  result.truncated = size > rest_.size();
  result.data = rest_.first(std::min(size, rest_.size()));
  rest_ = rest_.subspan(result.data.size());
  return result;
}

std::string bytecode_pattern(byte_view script) {
  bytes opcodes;
  for (script_reader reader{script}; const auto next = reader.next();) {
    opcodes.push_back(next->opcode);
  }
  return to_hex(opcodes);
}

std::optional<std::string> redeem_bytecode_pattern(byte_view unlocking_bytecode) {
  instruction last;
  for (script_reader reader{unlocking_bytecode}; const auto next = reader.next();) last = *next;
  if (!last.is_push() || last.opcode == op_0) return std::nullopt;
  return bytecode_pattern(last.data);
}

}  // namespace dovetail

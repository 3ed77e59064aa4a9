#include "storage/core/repeat_hints.hpp"

namespace dovetail::storage {
namespace {

constexpr std::size_t usual_bytes_per_hint = 14;
/// A shorter field has no hash or key in it.
constexpr std::size_t hashed_field_bytes_min = 16;
/// With the opcode that pushes it.
constexpr std::size_t pushed_key_bytes = 34;
constexpr std::size_t one_signature_script_bytes_max = 150;
constexpr std::uint8_t direct_push_bytes_max = 75;

bool looks_like_signature(byte_view item) {
  constexpr std::uint8_t der_sequence = 0x30;
  return item.size() >= 64 && item.size() <= 73 && item.front() == der_sequence;
}

}  // namespace

repeat_hints::repeat_hints(byte_view block) : block_{block.data()} {
  positions_.reserve(block.size() / usual_bytes_per_hint);
}

/// Scripts tend to end in a key or a hash, which repeats when an address is used again.
void repeat_hints::mark_ending(byte_view field) {
  if (field.size() >= hashed_field_bytes_min) mark(field.last(8).data());
}

void repeat_hints::add_input(byte_view script) {
  // Within the spent txid, then the script's length and first bytes, or else the output index.
  mark(script.data() - 16);
  mark(script.data() - (script.size() > 4 ? 1 : 4));
  if (script.size() > one_signature_script_bytes_max) {
    // Each further signature starts like the others.
    for (std::size_t at = 0; at + 20 < script.size(); at += 1 + script[at]) {
      if (at > 8) mark(&script[at - 1]);
      if (script[at] > direct_push_bytes_max) break;
    }
  }
  mark_ending(script);
  // The sequence number.
  if (!script.empty()) mark(script.data() + script.size());
}

void repeat_hints::add_witness(byte_view witness) {
  byte_reader stack{witness};
  for (std::size_t left = stack.count(1); left > 0; --left) {
    const byte_view item = stack.sized_bytes();
    if (item.size() >= pushed_key_bytes) mark(item.data() - 2);
    if (looks_like_signature(item)) continue;
    // A script with several keys: the middle of each. The compressor searches a long item itself.
    if (item.size() <= 16 * pushed_key_bytes) {
      for (std::size_t at = 18; at + 16 < item.size(); at += pushed_key_bytes) mark(&item[at]);
    }
    mark_ending(item);
  }
}

void repeat_hints::add(const transaction_view& tx) {
  mark(tx.raw().data());
  for (const input_view& input : tx.inputs()) add_input(input.unlocking_bytecode);
  for (const output_view& output : tx.outputs()) {
    // The top of the value, and the start of the script.
    mark(output.script.data() - 2);
    mark_ending(output.script);
  }
  if (!tx.has_witness()) return;
  for (const input_view& input : tx.inputs()) add_witness(input.witness);
}

}  // namespace dovetail::storage

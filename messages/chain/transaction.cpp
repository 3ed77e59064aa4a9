#include "messages/chain/transaction.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace dovetail {
namespace {

constexpr std::uint8_t witness_flag = 0x01;
constexpr std::uint8_t mweb_flag = 0x08;
constexpr std::size_t input_bytes_min = 41;
constexpr std::size_t output_bytes_min = 9;
constexpr std::size_t locktime_bytes = 4;

void write_inputs_and_outputs(const transaction& tx, byte_writer& writer) {
  writer.compact_size(tx.inputs.size());
  for (const auto& input : tx.inputs) {
    writer.hash(input.previous.hash).u32(input.previous.index);
    writer.sized_bytes(input.unlocking_bytecode).u32(input.sequence);
  }
  writer.compact_size(tx.outputs.size());
  for (const auto& output : tx.outputs) writer.i64(output.value).sized_bytes(output.script);
}

}  // namespace

std::vector<byte_view> witness_items(byte_view witness) {
  if (witness.empty()) return {};
  byte_reader reader{witness};
  std::vector<byte_view> items(reader.count(1));
  for (byte_view& item : items) item = reader.sized_bytes();
  return items;
}

void transaction_view::parse(byte_view raw) {
  byte_reader reader{raw};
  read(reader, setting::alone);
  reader.expect_end("the transaction");
}

void transaction_view::read(byte_reader& reader) { read(reader, setting::in_block); }

void transaction_view::read(byte_reader& reader, setting found) {
  const byte_view start = reader.rest();
  version_ = reader.i32();
  // An input count of 0 announces flags, unless they are 0 too: then it is the output count.
  std::uint8_t flags = 0;
  if (const byte_view next = reader.rest(); next.size() >= 2 && next[0] == 0 && next[1] != 0) {
    flags = reader.take(2)[1];
    if ((flags & ~(witness_flag | mweb_flag)) != 0) {
      throw decode_error{fmt::format("unknown transaction flags 0x{:02x}", flags)};
    }
  }
  read_inputs_and_outputs(reader);
  has_witness_ = (flags & witness_flag) != 0;
  is_hogex_ = false;
  if (has_witness_) read_witnesses(reader);
  if ((flags & mweb_flag) != 0) read_mweb(reader, found);
  locktime_ = reader.u32();
  raw_ = reader.since(start);
}

void transaction_view::read_inputs_and_outputs(byte_reader& reader) {
  const byte_view start = reader.rest();
  inputs_.resize(reader.count(input_bytes_min));
  for (input_view& input : inputs_) {
    input.previous.hash = reader.hash();
    input.previous.index = reader.u32();
    input.unlocking_bytecode = reader.sized_bytes();
    input.sequence = reader.u32();
    input.witness = {};
  }
  outputs_.resize(reader.count(output_bytes_min));
  for (output_view& output : outputs_) {
    output.value = reader.i64();
    output.script = reader.sized_bytes();
  }
  body_ = reader.since(start);
}

void transaction_view::read_witnesses(byte_reader& reader) {
  bool any = false;
  for (input_view& input : inputs_) {
    const byte_view start = reader.rest();
    const std::size_t items = reader.count(1);
    for (std::size_t i = 0; i < items; ++i) reader.sized_bytes();
    input.witness = reader.since(start);
    any = any || items > 0;
  }
  if (!any) throw decode_error{"a transaction is flagged as having witnesses but has none"};
}

void transaction_view::read_mweb(byte_reader& reader, setting found) {
  const bool has_body = reader.u8() != 0;
  if (!has_body) {
    if (outputs_.empty()) throw decode_error{"a HogEx transaction has no output"};
    is_hogex_ = true;
    return;
  }
  // The body does not state its length. Blocks keep all bodies in their extension, so one occurs
  // only in a transaction that travels alone, where it runs up to the locktime.
  if (found == setting::in_block)
    throw decode_error{"a transaction inside a block has an MWEB body"};
  reader.take(std::max(reader.remaining(), locktime_bytes) - locktime_bytes);
}

hash256 transaction_view::txid() const {
  if (is_stripped()) return sha256d(raw_);
  return sha256d({raw_.first(sizeof version_), body_, raw_.last(locktime_bytes)});
}

bytes transaction_view::stripped() const {
  bytes copy;
  copy.reserve(sizeof version_ + body_.size() + locktime_bytes);
  byte_writer{copy}.i32(version_).raw(body_).u32(locktime_);
  return copy;
}

transaction transaction::copy_of(const transaction_view& view) {
  transaction tx{.version = view.version(), .locktime = view.locktime()};
  tx.is_hogex = view.is_hogex();
  for (const input_view& input : view.inputs()) {
    tx.inputs.push_back({input.previous, to_bytes(input.unlocking_bytecode), input.sequence});
    for (const byte_view item : witness_items(input.witness)) {
      tx.inputs.back().witness.push_back(to_bytes(item));
    }
  }
  for (const output_view& output : view.outputs()) {
    tx.outputs.push_back({output.value, to_bytes(output.script)});
  }
  return tx;
}

void transaction::write(byte_writer& writer) const {
  const bool has_witness =
      std::ranges::any_of(inputs, [](const auto& input) { return !input.witness.empty(); });
  const std::uint8_t flags = (has_witness ? witness_flag : 0) | (is_hogex ? mweb_flag : 0);
  writer.i32(version);
  if (flags != 0) writer.u8(0).u8(flags);
  write_inputs_and_outputs(*this, writer);
  if (has_witness) {
    for (const auto& input : inputs) {
      writer.compact_size(input.witness.size());
      for (const bytes& item : input.witness) writer.sized_bytes(item);
    }
  }
  if (is_hogex) writer.u8(0);
  writer.u32(locktime);
}

bytes transaction::serialize() const {
  bytes raw;
  byte_writer writer{raw};
  write(writer);
  return raw;
}

bytes transaction::serialize_stripped() const {
  bytes raw;
  byte_writer writer{raw};
  write_inputs_and_outputs(*this, writer.i32(version));
  writer.u32(locktime);
  return raw;
}

hash256 transaction::txid() const { return sha256d(serialize_stripped()); }

}  // namespace dovetail

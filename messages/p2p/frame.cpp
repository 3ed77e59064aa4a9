#include "messages/p2p/frame.hpp"

#include <algorithm>

#include "messages/chain/text.hpp"
#include "messages/p2p/payloads.hpp"

namespace dovetail::p2p {
namespace {

constexpr std::size_t command_bytes = 12;

std::array<std::uint8_t, 4> first_four(byte_view data) {
  return std::bit_cast<std::array<std::uint8_t, 4>>(byte_reader{data}.u32());
}

std::string parse_command(std::string_view field) {
  const std::string_view name = field.substr(0, field.find_last_not_of('\0') + 1);
  if (!std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; })) {
    throw decode_error{"malformed message name " + in_quotes(name)};
  }
  return std::string{name};
}

constexpr std::uint32_t list_bytes(std::size_t count, std::size_t item_bytes) {
  return static_cast<std::uint32_t>(compact_size_bytes(count) + count * item_bytes);
}

}  // namespace

frame_header parse_frame_header(byte_view raw) {
  byte_reader reader{raw};
  return {first_four(reader.take(4)), parse_command(as_text(reader.take(command_bytes))),
          reader.u32(), first_four(reader.take(4))};
}

network_magic frame_magic(byte_view raw) { return first_four(raw); }

std::array<std::uint8_t, frame_header_bytes> encode_frame_header(const frame_header& header) {
  std::string command = header.command;
  command.resize(command_bytes, '\0');
  bytes written;
  byte_writer writer{written};
  writer.raw(header.magic).raw(as_byte_view(command));
  writer.u32(header.payload_bytes).raw(header.checksum);
  std::array<std::uint8_t, frame_header_bytes> raw{};
  std::copy_n(written.begin(), raw.size(), raw.begin());
  return raw;
}

frame_checksum checksum(byte_view payload) { return checksum_of_hash(sha256d(payload)); }

frame_checksum checksum_of_hash(const hash256& payload_hash) {
  return first_four(payload_hash.data);
}

std::uint32_t payload_bytes_max(std::string_view command) {
  if (command == "block") return 2'000'000'000;
  if (command == "headers") return list_bytes(headers_max, block_header_bytes + 1);
  if (command == "inv" || command == "getdata" || command == "notfound") {
    return list_bytes(inventory_max, sizeof(inv_type) + sizeof(hash256));
  }
  // What Bitcoin and Litecoin nodes accept, and so a bound on any transaction that they relay.
  return 4'000'000;
}

bytes encode_frame(const network_magic& magic, std::string_view command, byte_view payload) {
  const frame_header header{magic, std::string{command}, static_cast<std::uint32_t>(payload.size()),
                            checksum(payload)};
  bytes frame;
  frame.reserve(frame_header_bytes + payload.size());
  byte_writer{frame}.raw(encode_frame_header(header)).raw(payload);
  return frame;
}

}  // namespace dovetail::p2p

#pragma once

#include "messages/chain/codec.hpp"
#include "messages/chain/network.hpp"

namespace dovetail::p2p {

inline constexpr std::size_t frame_header_bytes = 24;

using frame_checksum = std::array<std::uint8_t, 4>;

/// What precedes every message's payload.
struct frame_header {
  network_magic magic{};
  /// Up to 12 printable ASCII characters.
  std::string command;
  std::uint32_t payload_bytes = 0;
  frame_checksum checksum{};
};

/// From the first 24 bytes of `raw`. Throws `decode_error` for a malformed command, so compare
/// `frame_magic` first: a wrong port or network is the likelier cause. Size is not checked.
frame_header parse_frame_header(byte_view raw);
/// The first four bytes of `raw`.
network_magic frame_magic(byte_view raw);
std::array<std::uint8_t, frame_header_bytes> encode_frame_header(const frame_header& header);

frame_checksum checksum(byte_view payload);
/// The same from the payload's `sha256d`.
frame_checksum checksum_of_hash(const hash256& payload_hash);

/// The largest payload that an honest node sends under `command`, unknown commands included.
/// For "block" it is the largest that any network allows: 2,000 MB.
std::uint32_t payload_bytes_max(std::string_view command);

/// Header and payload, ready to send.
bytes encode_frame(const network_magic& magic, std::string_view command, byte_view payload = {});

}  // namespace dovetail::p2p

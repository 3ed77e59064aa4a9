#pragma once

#include "messages/p2p/frame.hpp"

namespace dovetail {

/// Cuts a node's byte stream into messages. It stops after a block's first 80 bytes, so that the
/// rest can be refused without ever being allocated.
class frame_reader {
public:
  enum class event {
    need_bytes,
    /// `header()` and `payload()` hold a whole message whose checksum is right.
    message,
    /// `payload()` holds a block's header. Call `keep_block` or `discard_block`.
    block_begun,
    /// `payload()` holds the whole block. Its checksum is left to a decoder.
    block,
  };

  explicit frame_reader(network params) : network_{std::move(params)} {}

  /// Consumes from the front of `input` until there is something to report.
  /// Throws `decode_error`, after which the stream is useless.
  event read(byte_view& input);
  void keep_block();
  void discard_block();

  const p2p::frame_header& header() const { return header_; }
  bytes& payload() { return payload_; }
  bool in_message() const { return part_ != part::frame || !prefix_.empty(); }
  bool in_block() const { return part_ == part::block_body || part_ == part::discarded; }
  /// Counts messages, so that a caller can tell whether one has ended.
  std::int64_t messages() const { return messages_; }

private:
  enum class part { frame, payload, block_header, block_body, discarded };

  void begin_message();
  void end_message();

  network network_;
  part part_ = part::frame;
  bytes prefix_;
  p2p::frame_header header_;
  bytes payload_;
  std::size_t to_discard_ = 0;
  std::int64_t messages_ = 0;
};

}  // namespace dovetail

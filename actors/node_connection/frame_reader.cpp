#include "actors/node_connection/frame_reader.hpp"

#include <fmt/format.h>

#include "config/networks.hpp"
#include "messages/chain/block.hpp"

namespace dovetail {
namespace {

/// Moves bytes from `input` until `target` has `size`, and says whether it has.
bool fill_to(bytes& target, std::size_t size, byte_view& input) {
  const byte_view taken = input.first(std::min(size - target.size(), input.size()));
  target.insert(target.end(), taken.begin(), taken.end());
  input = input.subspan(taken.size());
  return target.size() == size;
}

std::string wrong_magic(const network& expected, const network_magic& magic) {
  std::vector<std::string> names;
  for (const network& known : config::builtin_networks()) {
    if (known.magic == magic) names.push_back('"' + known.name + '"');
  }
  if (!names.empty()) {
    return fmt::format("it is not on {}: set network = {}", expected.name,
                       fmt::join(names, " or "));
  }
  return fmt::format(
      "it does not speak the P2P protocol of {} (it began with bytes {}): check the network, and "
      "that the port is the node's P2P port (usually {}), not its RPC port",
      expected.name, to_hex(magic), expected.default_port);
}

}  // namespace

frame_reader::event frame_reader::read(byte_view& input) {
  while (true) {
    switch (part_) {
      case part::frame:
        if (!fill_to(prefix_, p2p::frame_header_bytes, input)) return event::need_bytes;
        begin_message();
        break;
      case part::payload:
        if (!fill_to(payload_, header_.payload_bytes, input)) return event::need_bytes;
        if (p2p::checksum(payload_) != header_.checksum) {
          throw decode_error{fmt::format("its {} message has a bad checksum", header_.command)};
        }
        end_message();
        return event::message;
      case part::block_header:
        return fill_to(payload_, block_header_bytes, input) ? event::block_begun
                                                            : event::need_bytes;
      case part::block_body:
        if (!fill_to(payload_, header_.payload_bytes, input)) return event::need_bytes;
        end_message();
        return event::block;
      case part::discarded: {
        const std::size_t skipped = std::min(to_discard_, input.size());
        input = input.subspan(skipped);
        to_discard_ -= skipped;
        if (to_discard_ > 0) return event::need_bytes;
        end_message();
        break;
      }
    }
  }
}

void frame_reader::begin_message() {
  if (const auto magic = p2p::frame_magic(prefix_); magic != network_.magic) {
    throw decode_error{messages_ == 0 ? wrong_magic(network_, magic)
                                      : "a message did not end where its length said"};
  }
  header_ = p2p::parse_frame_header(prefix_);
  const bool is_block = header_.command == "block";
  if (header_.payload_bytes > p2p::payload_bytes_max(header_.command) ||
      (is_block && header_.payload_bytes <= block_header_bytes)) {
    throw decode_error{fmt::format("its {} message claims an impossible length of {} bytes",
                                   header_.command, header_.payload_bytes)};
  }
  payload_ = {};
  part_ = is_block ? part::block_header : part::payload;
}

void frame_reader::end_message() {
  part_ = part::frame;
  prefix_.clear();
  ++messages_;
}

void frame_reader::keep_block() {
  bytes whole;
  whole.reserve(header_.payload_bytes);
  whole.assign(payload_.begin(), payload_.end());
  payload_ = std::move(whole);
  part_ = part::block_body;
}

void frame_reader::discard_block() {
  to_discard_ = header_.payload_bytes - block_header_bytes;
  part_ = part::discarded;
}

}  // namespace dovetail

#include "tools/simnode/faults.hpp"

#include "messages/p2p/frame.hpp"

namespace dovetail::simnode {
namespace {

constexpr std::uint64_t absurd_count = std::uint64_t{1} << 40;
constexpr std::uint32_t absurd_length = 4'000'000'000;

hash256 made_up_hash(random_source& random) {
  hash256 hash;
  random.fill(hash.data);
  return hash;
}

bytes spoiled_payload(fault kind, byte_view raw) {
  if (kind == fault::oversized_count) {
    byte_reader reader{raw};
    bytes payload = to_bytes(reader.take(block_header_bytes));
    reader.compact_size();
    byte_writer{payload}.compact_size(absurd_count).raw(reader.rest());
    return payload;
  }
  if (kind != fault::bad_merkle_root && kind != fault::repeated_transactions) return to_bytes(raw);
  auto spoiled = block::parse(raw);
  if (kind == fault::bad_merkle_root) {
    ++spoiled.transactions.back().locktime;
  } else {
    spoiled.transactions.push_back(spoiled.transactions.back());
  }
  return spoiled.serialize();
}

bytes made_up_headers(hash256 previous) {
  std::vector<block_header> headers(p2p::headers_max);
  for (auto& header : headers) {
    header = {.version = 1, .previous = previous, .merkle_root = previous, .bits = 0x207fffff};
    previous = header.hash();
  }
  return p2p::encode_headers(headers);
}

}  // namespace

outgoing spoiled_block(fault kind, const network_magic& magic, byte_view raw) {
  if (kind == fault::oversized_length) {
    auto head = to_bytes(p2p::encode_frame_header({magic, "block", absurd_length, {}}));
    return {.head = std::move(head), .body = raw, .zeros = absurd_length - raw.size()};
  }
  outgoing message{.head = p2p::encode_frame(magic, "block", spoiled_payload(kind, raw))};
  if (kind == fault::bad_checksum) message.head[p2p::frame_header_bytes - 1] ^= 1U;
  if (kind == fault::truncated_message) {
    message.head.resize(p2p::frame_header_bytes + raw.size() / 2);
    message.then_hangs_up = true;
  }
  message.trickles = kind == fault::trickled_message;
  return message;
}

std::optional<bytes> spoiled_headers(fault kind, const p2p::getheaders& request,
                                     random_source& random) {
  if (kind == fault::endless_headers && !request.locator.empty()) {
    return made_up_headers(request.locator.front());
  }
  if (kind == fault::unconnected_headers) return made_up_headers(made_up_hash(random));
  if (kind != fault::oversized_header_count) return std::nullopt;
  bytes payload;
  byte_writer{payload}.compact_size(absurd_count).raw(block_header{}.serialize()).u8(0);
  return payload;
}

bool is_flood(fault kind) {
  return kind == fault::transaction_inv_flood || kind == fault::block_inv_flood;
}

bytes flood_inventory(fault kind, random_source& random) {
  const auto type = kind == fault::block_inv_flood ? p2p::inv_type::block : p2p::inv_type::tx;
  std::vector<p2p::inventory> items(p2p::inventory_max);
  for (auto& item : items) item = {type, made_up_hash(random)};
  return p2p::encode_inventory(items);
}

}  // namespace dovetail::simnode

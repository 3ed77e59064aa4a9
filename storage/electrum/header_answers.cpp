#include "messages/electrum/limits.hpp"
#include "storage/electrum/answers.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::electrum {
namespace {

std::array<std::uint8_t, block_header_bytes> header_at(served_chain& chain, block_height height) {
  chain.need_headers();
  const block_height tip = chain.state().tip.height;
  if (height > tip)
    throw failure{error_code::refused, fmt::format("height {} is above the tip, {}", height, tip)};
  return query::headers_of(chain.source(), chain.terms().node, {height, height}).at(0).serialize();
}

void write_placed_header(served_chain& chain, block_height height, json_text& out) {
  out << R"({"height":)" << height << R"(,"hex":)" << header_at(chain, height) << "}";
}

/// Adds to an object.
void write_checkpoint_proof(served_chain& chain, block_height height, block_height checkpoint,
                            json_text& out) {
  const auto proof = query::prove_header(chain.source(), chain.terms().node, height, checkpoint);
  out << R"(,"branch":)" << proof.branch << R"(,"root":)" << proof.root;
}

}  // namespace

void write_tip(served_chain& chain, json_text& out) {
  write_placed_header(chain, chain.state().tip.height, out);
}

void write_header_and_height(served_chain& chain, const request& asked, json_text& out) {
  chain.need_headers();
  const auto height = asked.height
                          ? asked.height
                          : query::height_of_header(chain.source(), chain.terms().node, asked.hash);
  if (!height) throw failure{error_code::refused, "Block not in active chain"};
  write_placed_header(chain, *height, out);
}

void write_header(served_chain& chain, const request& asked, json_text& out) {
  const auto header = header_at(chain, *asked.height);
  if (asked.checkpoint == 0) {
    out << header;
    return;
  }
  out << R"({"header":)" << header;
  write_checkpoint_proof(chain, *asked.height, asked.checkpoint, out);
  out << "}";
}

void write_headers(served_chain& chain, const request& asked, json_text& out) {
  chain.need_headers();
  const block_height first = *asked.height;
  const auto count = static_cast<block_height>(std::clamp<std::int64_t>(
      chain.state().tip.height + 1 - first, 0, std::min(asked.number, limits::headers)));
  const block_height last = first - 1 + count;
  const auto headers = count > 0
                           ? query::headers_of(chain.source(), chain.terms().node, {first, last})
                           : std::vector<block_header>{};
  out << R"({"count":)" << count << R"(,"max":)" << limits::headers;
  if (asked.version >= version_with_header_lists) {
    out << R"(,"headers":[)";
    for (const block_header& header : headers) out.next_item() << header.serialize();
    out << "]";
  } else {
    out << R"(,"hex":")";
    for (const block_header& header : headers) out << to_hex(header.serialize());
    out << "\"";
  }
  if (count > 0 && asked.checkpoint > 0) write_checkpoint_proof(chain, last, asked.checkpoint, out);
  out << "}";
}

}  // namespace dovetail::electrum

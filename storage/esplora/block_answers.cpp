#include <utility>

#include "messages/chain/address.hpp"
#include "storage/esplora/transaction_writer.hpp"
#include "storage/follow/position.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::esplora {
namespace {

/// A node that is still syncing may be about to have the block.
[[noreturn]] void refuse_block(const served_chain& chain) {
  chain.need_synced_node();
  throw refusal{404, "Block not found"};
}

/// A stored block names no network. It is this one's if it is on the node's chain, or on a short
/// stale branch of it that no other network's node has.
bool is_of_network(served_chain& chain, query::stored_block block) {
  constexpr int branch_blocks_max = 100;
  query::reader& source = chain.source();
  const node_id node = chain.terms().node;
  if (source.accepts_block(node, block.id)) return true;
  for (const query::stored_node& other : source.nodes()) {
    if (other.network != chain.terms().net.name && source.accepts_block(other.id, block.id))
      return false;
  }
  for (int walked = 0; walked < branch_blocks_max && block.height > 0; ++walked) {
    if (follow::is_on_chain(source, node, {block.height - 1, block.header.previous})) return true;
    const auto parent = source.block(block.header.previous);
    if (!parent) break;
    block = *parent;
  }
  return false;
}

std::optional<block_height> height_on_chain(answer& to) {
  to.chain.need_headers();
  return query::height_of_header(to.chain.source(), to.chain.terms().node, to.asked.hash);
}

query::stored_block block_asked(answer& to) {
  const auto stored = to.chain.source().block(to.asked.hash);
  if (stored && is_of_network(to.chain, *stored)) return *stored;
  const auto height = height_on_chain(to);
  if (!height) refuse_block(to.chain);
  return to.chain.block_at(*height).value();
}

/// The tip's, if none is named.
block_height height_asked(answer& to) {
  to.chain.need_headers();
  const block_height tip = to.chain.state().tip.height;
  if (to.asked.number.value_or(tip) > tip) refuse_block(to.chain);
  return static_cast<block_height>(to.asked.number.value_or(tip));
}

/// Those of mempool's extras that the block itself tells. Its fees would take a look-up for each
/// input.
void write_extras(answer& to, const query::stored_block& block, const block_figures& figures) {
  const query::transaction_copy coinbase = to.chain.source().load(block.first_transaction).value();
  const auto& inputs = coinbase.view.inputs();
  const auto& outputs = coinbase.view.outputs();
  to.out << R"(,"extras":{"header":)" << block.header.serialize() << R"(,"coinbaseRaw":)"
         << (inputs.empty() ? byte_view{} : inputs.front().unlocking_bytecode);
  const auto address = outputs.empty()
                           ? std::nullopt
                           : script_to_address(outputs.front().script, to.chain.terms().net);
  if (address) to.out << R"(,"coinbaseAddress":)" << json_string{*address};
  write_sum("reward", coinbase.view.output_total(), to.out);
  write_sum("totalOutputAmt", figures.output_value, to.out);
  to.out << R"(,"totalInputs":)" << figures.inputs << R"(,"totalOutputs":)"
         << figures.outputs + std::ssize(outputs) << R"(,"segwitTotalTxs":)" << figures.with_witness
         << R"(,"virtualSize":)" << decimal{figures.weight * 25, 2} << "}";
}

void write_block_object(answer& to, const query::stored_block& block, bool with_extras) {
  const block_figures figures =
      to.blocks.figures_of(to.chain.source(), to.chain.terms().node, block);
  const block_header& header = block.header;
  to.out << R"({"id":)" << block.hash << R"(,"height":)" << block.height << R"(,"version":)"
         << header.version << R"(,"timestamp":)" << header.timestamp << R"(,"tx_count":)"
         << block.transaction_count << R"(,"size":)" << block.size_bytes << R"(,"weight":)"
         << figures.weight << R"(,"merkle_root":)" << header.merkle_root
         << R"(,"previousblockhash":)";
  block.height == 0 ? to.out << "null" : to.out << header.previous;
  to.out << R"(,"mediantime":)" << figures.median_time << R"(,"nonce":)" << header.nonce
         << R"(,"bits":)" << header.bits
         << fmt::format(R"(,"difficulty":{})", difficulty_of(header.bits));
  if (with_extras) write_extras(to, block, figures);
  to.out << "}";
}

void write_block_list(answer& to, block_height count, bool with_extras) {
  const block_height top = height_asked(to);
  to.out << "[";
  for (block_height height = top; height >= 0 && height > top - count; --height) {
    to.out.next_item();
    write_block_object(to, to.chain.block_at(height).value(), with_extras);
  }
  to.out << "]";
}

}  // namespace

void write_block(answer& to) { write_block_object(to, block_asked(to), false); }

void write_block_with_extras(answer& to) { write_block_object(to, block_asked(to), true); }

void write_blocks(answer& to) { write_block_list(to, 10, false); }

void write_blocks_with_extras(answer& to) { write_block_list(to, 15, true); }

void write_block_header(answer& to) {
  const auto height = height_on_chain(to);
  const block_header header =
      height ? query::headers_of(to.chain.source(), to.chain.terms().node, {*height, *height}).at(0)
             : block_asked(to).header;
  to.out << to_hex(header.serialize());
}

void write_block_bytes(answer& to) {
  const query::stored_block block = block_asked(to);
  if (std::cmp_greater(block.size_bytes, limits::answer_bytes)) throw json_text::too_long{};
  to.out.make_room_for(static_cast<std::size_t>(block.size_bytes));
  to.chain.source().raw_block(block, [&](byte_view part) { to.out << as_text(part); });
}

void write_block_status(answer& to) {
  const auto height = height_on_chain(to);
  if (!height) {
    // LDK takes this for a reorganisation.
    to.chain.need_synced_node();
    to.out << R"({"in_best_chain":false,"height":null,"next_best":null})";
    return;
  }
  const auto next = to.chain.source().header_hash(to.chain.terms().node, *height + 1);
  to.out << R"({"in_best_chain":true,"height":)" << *height << R"(,"next_best":)";
  (next ? to.out << *next : to.out << "null") << "}";
}

void write_block_txids(answer& to) {
  transaction_view each;
  to.out << "[";
  to.chain.source().scan(block_asked(to).transactions(), query::direction::forwards,
                         [&](query::transaction_id, byte_view raw) {
                           each.parse(raw);
                           to.out.next_item() << each.txid();
                           return true;
                         });
  to.out << "]";
}

void write_block_txid(answer& to) {
  const query::stored_block block = block_asked(to);
  const std::int64_t index = to.asked.number.value();
  if (index >= block.transaction_count) throw refusal{404, "tx index out of range"};
  to.out << to.chain.source().load(block.first_transaction + index).value().hash.hex();
}

void write_block_transactions(answer& to) {
  constexpr auto page = static_cast<std::int64_t>(limits::page);
  const query::stored_block block = block_asked(to);
  const std::int64_t start = to.asked.number.value_or(0);
  if (start >= block.transaction_count) throw refusal{404, "start index out of range"};
  // The misspelling is Esplora's, and clients may compare the text.
  if (start % page != 0)
    throw refusal{400, fmt::format("start index must be a multipication of {}", page)};
  query::node_view& view = to.chain.view();
  transaction_writer writer{to};
  to.out << "[";
  for (std::int64_t index = start; index < std::min(start + page, block.transaction_count);
       ++index) {
    const query::transaction_copy copy =
        to.chain.source().load(block.first_transaction + index).value();
    auto at = view.position_of(copy);
    // A stale block's transaction may have been mined again.
    if (const auto again = at ? std::nullopt : view.find(copy.hash)) at = view.position_of(*again);
    to.out.next_item();
    writer.write(copy, at);
  }
  to.out << "]";
}

void write_block_hash(answer& to) {
  to.out << to.chain.source().header_hash(to.chain.terms().node, height_asked(to)).value().hex();
}

void write_tip_height(answer& to) { to.out << height_asked(to); }

void write_tip_hash(answer& to) {
  to.chain.need_headers();
  to.out << to.chain.state().tip.hash.hex();
}

}  // namespace dovetail::esplora

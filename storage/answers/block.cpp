#include <fmt/format.h>

#include "messages/chain/codec.hpp"
#include "messages/chain/text.hpp"
#include "messages/chain/weight.hpp"
#include "storage/answers/parts.hpp"
#include "storage/answers/typed.hpp"
#include "storage/read/origin.hpp"

namespace dovetail::query {
namespace {

stored_block block_at_height(reader& source, block_height height, const context& asked) {
  const stored_node node = choose_node(source, asked.node);
  const auto link = source.nearest_link(node.id, height, direction::forwards);
  const auto block = link ? source.block(*link) : std::nullopt;
  if (block && block->height == height) return *block;
  const block_height tip = node.chain.tip.height;
  if (tip >= 0 && height > tip) {
    throw not_found{
        fmt::format("no block {}: the chain of {} ends at {}{}", height, printable(node.name), tip,
                    node.standing.current() ? "" : ", and it is " + to_string(node.standing))};
  }
  throw not_found{fmt::format("block {} is not stored{}", height, shortfall_text({&node, 1}))};
}

/// Bitcoin Cash has no witnesses, and its blocks may be far too large to read for nothing.
bool is_worth_weighing(reader& source, const stored_block& block) {
  constexpr std::int64_t quickly_read_bytes = 4'000'000;
  if (block.size_bytes <= quickly_read_bytes) return true;
  const auto origin = origin_of_block(source, block, source.nodes());
  return !origin || origin->family != chain_family::bch;
}

void add_weight(json& answer, reader& source, const stored_block& block) {
  std::int64_t weight = 4 * block.size_bytes;
  std::int64_t with_witnesses = 0;
  if (is_worth_weighing(source, block)) {
    weight = 4 * static_cast<std::int64_t>(block_header_bytes +
                                           compact_size_bytes(block.transaction_count));
    visit_transactions(source, block, {}, [&](const transaction_view& transaction) {
      weight += weight_of(transaction);
      if (transaction.has_witness()) ++with_witnesses;
    });
  }
  answer["weight"] = weight;
  answer["virtual_size"] = (weight + 3) / 4;
  answer["witness_transaction_count"] = with_witnesses;
}

}  // namespace

json block_row(const stored_block& block) {
  return {{"internal_id", block.id},
          {"height", block.height},
          {"hash", block.hash.hex()},
          {"previous_block_hash", block.header.previous.hex()},
          {"merkle_root", block.header.merkle_root.hex()},
          {"version", block.header.version},
          {"timestamp", block.header.timestamp},
          {"bits", block.header.bits},
          {"nonce", block.header.nonce},
          {"size_bytes", block.size_bytes},
          {"transaction_count", block.transaction_count}};
}

stored_block locate_block(reader& source, std::string_view text, const context& asked) {
  const reader::snapshot current{source};
  text = trim(text);
  if (const auto hash = read_hash(text)) {
    const auto nodes = nodes_asked(source, asked);
    if (const auto block = source.block(*hash)) return *block;
    throw not_found{fmt::format("block {} is not stored{}", hash->hex(), shortfall_text(nodes))};
  }
  if (const auto height = read_height(text)) return block_at_height(source, *height, asked);
  throw bad_question{
      fmt::format("{} is neither a height nor a block hash: that has 64 hex digits, and {}",
                  in_quotes(text), hash_fault(text))};
}

void visit_transactions(reader& source, const stored_block& block, const context& asked,
                        const std::function<void(const transaction_view&)>& visit) {
  const list_window listed = asked.window("transactions");
  if (std::cmp_greater_equal(listed.first, block.transaction_count)) return;
  transaction_range ids = block.transactions();
  ids.first += static_cast<transaction_id>(listed.first);
  transaction_view transaction;
  source.scan(ids, direction::forwards, [&](transaction_id id, byte_view raw) {
    if (!listed.contains(id - block.first_transaction)) return false;
    transaction.parse(raw);
    visit(transaction);
    return true;
  });
}

json block_answer(reader& source, std::string_view text, const context& asked) {
  const reader::snapshot current{source};
  const stored_block block = locate_block(source, text, asked);
  json accepting = json::array();
  for (const auto& node : source.nodes()) {
    if (!node.standing.followed && !(asked.node && node.name == trim(*asked.node))) continue;
    if (source.accepts_block(node.id, block.id)) accepting.push_back(node.name);
  }
  json views = json::array();
  for (const auto& node : nodes_asked(source, asked)) views.push_back(view_json(node));
  json answer = block_row(block);
  add_weight(answer, source, block);
  answer["accepted_by"] = std::move(accepting);
  answer["nodes"] = std::move(views);
  add_list(answer, "transactions", asked, [&](const row_taker& take) {
    visit_transactions(source, block, asked, [&](const transaction_view& transaction) {
      take(transaction.txid().hex());
    });
  });
  return answer;
}

}  // namespace dovetail::query

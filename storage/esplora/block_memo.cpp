#include "storage/esplora/block_memo.hpp"

#include <algorithm>

#include "messages/chain/weight.hpp"
#include "storage/read/headers.hpp"

namespace dovetail::esplora {
namespace {

std::uint32_t median_time_of(query::reader& source, node_id node, query::stored_block block) {
  constexpr block_height span = 11;
  const block_height lowest = std::max(block.height - span + 1, 0);
  std::vector<std::uint32_t> times{block.header.timestamp};
  while (block.height > lowest &&
         source.header_hash(node, block.height - 1) != block.header.previous) {
    block = source.block(block.header.previous).value();
    times.push_back(block.header.timestamp);
  }
  if (block.height > lowest) {
    for (const block_header& each : query::headers_of(source, node, {lowest, block.height - 1}))
      times.push_back(each.timestamp);
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

block_figures work_out_figures(query::reader& source, node_id node,
                               const query::stored_block& block) {
  const std::size_t head = block_header_bytes + compact_size_bytes(block.transaction_count);
  block_figures found{block.hash, median_time_of(source, node, block),
                      4 * static_cast<std::int64_t>(head)};
  transaction_view each;
  source.scan(block.transactions(), query::direction::forwards,
              [&](query::transaction_id id, byte_view raw) {
                each.parse(raw);
                found.weight += weight_of(each);
                if (id == block.first_transaction) return true;
                found.inputs += std::ssize(each.inputs());
                found.outputs += std::ssize(each.outputs());
                found.with_witness += each.has_witness() ? 1 : 0;
                for (const output_view& output : each.outputs()) found.output_value += output.value;
                return true;
              });
  return found;
}

}  // namespace

block_figures block_memo::figures_of(query::reader& source, node_id node,
                                     const query::stored_block& block) {
  block_figures& slot = slots_.at(static_cast<std::size_t>(block.height) % slots_.size());
  std::unique_lock lock{mutex_};
  if (slot.block == block.hash) return slot;
  lock.unlock();
  const block_figures found = work_out_figures(source, node, block);
  lock.lock();
  return slot = found;
}

}  // namespace dovetail::esplora

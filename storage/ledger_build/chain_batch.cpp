#include "storage/ledger_build/chain_batch.hpp"

namespace dovetail::ledger {
namespace {

/// A view that has held more inputs and outputs than this gives their memory back.
constexpr std::size_t kept_width_max = 64;

}  // namespace

output_owners output_owners::of(const output_view& output, const hash256& script_hash,
                                bool has_tokens) {
  const auto script = subject::of(subject_kind::script, script_hash);
  const auto token =
      may_have_token(output.script) ? split_token(output.script).token : std::nullopt;
  if (!token) return {script};
  if (!has_tokens) return {};
  return {script, subject::of(subject_kind::category, token->category)};
}

const storage::block_place& chain_blocks::at(block_height height) {
  if (last_ && last_->height == height) return *last_;
  last_ = chain_.source().nearest_block(chain_.node().id, height, query::direction::forwards);
  if (!last_ || last_->height != height)
    chain_.source().connection().damaged("a saved block is missing");
  return *last_;
}

chain_blocks::extent chain_blocks::extent_of(const place& transaction) {
  const storage::block_place& block = at(transaction.height);
  const std::size_t start = reader_.offset(block, transaction.transaction);
  const std::size_t end = reader_.offset(block, transaction.transaction + 1);
  if (end <= start) chain_.source().connection().damaged("a block's transactions are out of order");
  return {storage::offset_table_bytes(block.transaction_count) + start, end - start};
}

void chain_batch::clear() {
  for (item& each : items()) {
    if (each.view.inputs().size() + each.view.outputs().size() > kept_width_max) each.view = {};
  }
  blocks_.clear();
  extents_.clear();
  size_bytes_ = 0;
}

void chain_batch::add(chain_blocks& blocks, const place& at) {
  if (blocks_.empty() || blocks_.back().height != at.height)
    blocks_.push_back(blocks.at(at.height));
  if (items_.size() == extents_.size()) items_.emplace_back();
  items_[extents_.size()].at = at;
  size_bytes_ += static_cast<std::int64_t>(extents_.emplace_back(blocks.extent_of(at)).size);
}

void chain_batch::read(storage::block_reader& from) {
  raw_.clear();
  std::size_t next = 0;
  for (const storage::block_place& block : blocks_) {
    if (!from.locate(block.first_transaction))
      throw storage::error{storage::fault::interrupted, "a block was deleted while it was read"};
    for (; next < extents_.size() && items_[next].at.height == block.height; ++next) {
      const byte_view raw = from.body(block, extents_[next].start, extents_[next].size);
      raw_.insert(raw_.end(), raw.data(), raw.data() + raw.size());
    }
  }
}

void chain_batch::fill(chain_blocks& blocks, place& next, std::int64_t last) {
  clear();
  while (has_room() && next.height <= last) {
    add(blocks, next);
    if (++next.transaction == blocks.at(next.height).transaction_count) next = {next.height + 1};
  }
}

std::span<const chain_batch::item> chain_batch::parse() {
  for (std::size_t at = 0, start = 0; at < extents_.size(); start += extents_[at++].size)
    items_[at].view.parse(byte_view{raw_}.subspan(start, extents_[at].size));
  return items();
}

void chain_batch::find_owners(block_height first_token_height) {
  jobs_.clear();
  for (const item& each : items()) {
    for (const output_view& output : each.view.outputs())
      jobs_.push_back({locking_bytecode_of(output.script)});
  }
  hasher_.run(jobs_);
  owners_.clear();
  owners_.reserve(jobs_.size());
  auto job = jobs_.begin();
  for (item& each : items()) {
    for (const output_view& output : each.view.outputs()) {
      owners_.push_back(
          output_owners::of(output, job++->result, each.at.height >= first_token_height));
    }
    each.owners = std::span{owners_}.last(each.view.outputs().size());
  }
}

void chain_batch::find_txids(const std::function<bool(const item&)>& wanted) {
  jobs_.clear();
  std::vector<item*> hashed;
  std::vector<bytes> stripped;
  for (item& each : items()) {
    if (!wanted(each)) continue;
    const transaction_view& view = each.view;
    jobs_.push_back(
        {view.is_stripped() ? view.raw() : stripped.emplace_back(view.stripped()), true});
    hashed.push_back(&each);
  }
  hasher_.run(jobs_);
  for (std::size_t at = 0; at < hashed.size(); ++at) hashed[at]->txid = jobs_[at].result;
}

}  // namespace dovetail::ledger

#include "storage/read/account/address_history.hpp"

#include <algorithm>

#include "storage/read/account/payer_filter.hpp"

namespace dovetail::query {
namespace {

/// Reading a transaction in passing is far cheaper than fetching a payer and its spender, so a
/// walk of this many for each payer costs a fraction of the summary that it may save.
constexpr std::size_t walk_per_payer = 8;
/// What stepping to another block costs, in transactions.
constexpr std::size_t walk_per_block = 8;

/// Reads a node's view backwards, collecting one bytecode's entries.
class history_walk {
public:
  history_walk(node_view& view, byte_view locking_bytecode, const history_request& request)
      : view_{view},
        request_{request},
        match_{output_match::script(locking_bytecode)},
        payers_{view.source().payers(locking_bytecode)},
        budget_{static_cast<std::int64_t>(payers_.size() * walk_per_payer)} {}

  /// Nothing if the budget ran out first.
  std::optional<history_page> run() {
    reader& source = view_.source();
    const position end = request_.before.value_or(position{position::mempool, first_mempool_id});
    if (!end.mined()) read({first_mempool_id, first_mempool_id + end.index - 1});
    for (block_height height = end.height; wants_more(); budget_ -= walk_per_block) {
      const auto block = source.nearest_block(view_.node().id, height, direction::backwards);
      if (!block) return page();
      transaction_range ids = block->transactions();
      if (block->height == end.height) ids.last = ids.first + end.index - 1;
      read(ids);
      height = block->height - 1;
    }
    if (!full()) return {};
    return page();
  }

private:
  history_page page() {
    const bool has_more = full();
    if (has_more) entries_.pop_back();
    return {std::move(entries_), has_more};
  }

  /// One entry beyond the page shows that there are more.
  bool full() const { return entries_.size() > request_.length; }
  bool wants_more() const { return !full() && budget_ > 0; }

  void read(transaction_range ids) {
    view_.source().scan(ids, direction::backwards, [this](transaction_id id, byte_view raw) {
      --budget_;
      transaction_.parse(raw);
      view_.source().rule_out_false_tokens(id, transaction_);
      consider(id);
      return wants_more();
    });
  }

  /// Nothing unless `point` belongs to a transaction that may pay the bytecode.
  std::optional<output_view> payer_output(const outpoint& point) {
    for (const auto id : payers_.candidates(point.hash)) {
      if (!payer_ || payer_->id != id) payer_ = load_payer(view_, id);
      if (!payer_ || payer_->hash != point.hash) continue;
      const auto& outputs = payer_->view.outputs();
      if (point.index < outputs.size()) return outputs[point.index];
    }
    return {};
  }

  void consider(transaction_id id) {
    history_entry entry;
    bool involved = false;
    for (const auto& output : transaction_.outputs()) {
      if (!match_.matches(output)) continue;
      entry.received += output.value;
      involved = true;
    }
    for (const auto& input : transaction_.inputs()) {
      const auto spent = payer_output(input.previous);
      if (!spent || !match_.matches(*spent)) continue;
      entry.sent += spent->value;
      involved = true;
    }
    if (!involved) return;
    const auto copy = view_.load(id);
    if (!copy) return;
    // A block's transactions can repeat only as a coinbase, or in the mempool.
    const bool may_be_repeat = !copy->mined() || transaction_.is_coinbase();
    if (may_be_repeat && view_.find(copy->hash).value_or(*copy).id != id) return;
    entry.txid = copy->hash;
    entry.at = *view_.position_of(*copy);
    entries_.push_back(entry);
  }

  node_view& view_;
  history_request request_;
  output_match match_;
  payer_filter payers_;
  std::optional<transaction_copy> payer_;
  std::int64_t budget_;
  transaction_view transaction_;
  std::vector<history_entry> entries_;
};

}  // namespace

history_page page_of(const account& whole, const history_request& request) {
  history_page page;
  account::history_cursor entries{whole, direction::backwards, request.before};
  while (const history_entry* entry = entries.next()) {
    if (entry->at == request.before) continue;
    page.has_more = page.entries.size() == request.length;
    if (page.has_more) break;
    page.entries.push_back(*entry);
  }
  return page;
}

history_page address_history(node_view& view, byte_view locking_bytecode,
                             const history_request& request) {
  const auto name = account_name::script(locking_bytecode);
  if (const auto whole = account::from_ledger(view, name)) return page_of(*whole, request);
  // A script that looks like a token prefix is not filed under itself.
  if (!may_have_token(locking_bytecode)) {
    if (auto page = history_walk{view, locking_bytecode, request}.run()) return std::move(*page);
  }
  return page_of(account::from_look_ups(view, name), request);
}

}  // namespace dovetail::query

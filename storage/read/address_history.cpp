#include "storage/read/address_history.hpp"

#include <algorithm>
#include <unordered_map>

#include "storage/read/payer_filter.hpp"

namespace dovetail::query {
namespace {

/// Reading a transaction in passing is far cheaper than fetching a payer and its spender, so a
/// walk of this many for each payer costs a fraction of the summary that it may save.
constexpr std::size_t walk_per_payer = 8;
/// What stepping to another block costs, in transactions.
constexpr std::size_t walk_per_block = 8;

/// Joins the parts that belong to one transaction, and orders the entries newest first.
std::vector<history_entry> merge_entries(std::vector<history_entry> parts) {
  std::ranges::sort(parts, std::greater{}, &history_entry::at);
  std::vector<history_entry> entries;
  for (const auto& part : parts) {
    if (entries.empty() || entries.back().at != part.at) {
      entries.push_back(part);
      continue;
    }
    entries.back().received.value += part.received.value;
    entries.back().sent.value += part.sent.value;
  }
  return entries;
}

history_page page_of(const std::vector<history_entry>& entries, const history_request& request) {
  const auto first = std::ranges::partition_point(entries, [&](const history_entry& entry) {
    return request.before && entry.at >= *request.before;
  });
  const auto left = static_cast<std::size_t>(entries.end() - first);
  return {{first, first + std::min(left, request.length)}, left > request.length};
}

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
      if (!block) return page_of(entries_, request_);
      transaction_range ids = block->transactions();
      if (block->height == end.height) ids.last = ids.first + end.index - 1;
      read(ids);
      height = block->height - 1;
    }
    if (!full()) return {};
    return page_of(entries_, request_);
  }

private:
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
      if (!payer_ || payer_->id != id) payer_ = view_.source().load(id);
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

/// An output to the bytecode, in any stored transaction.
struct payment {
  coin output;
  /// False if the node does not have the payer, or its block is missing. A spender that the node
  /// does have is history all the same.
  bool accepted = false;
  /// The earliest place of a repeated coinbase, whose coin is at the latest.
  position paid_at;
};

std::vector<payment> payments_to(node_view& view, const output_match& match) {
  std::vector<payment> payments;
  // Where each payer's outputs start, since a later copy may be the one that the node accepts.
  std::unordered_map<hash256, std::size_t> starts;
  auto payers = transaction_cursor::paying(view.source(), match, {.every_copy = true});
  while (const auto copy = payers.next()) {
    const auto [start, is_new] = starts.try_emplace(copy->hash, payments.size());
    const auto& outputs = copy->view.outputs();
    for (std::uint32_t index = 0; is_new && index < outputs.size(); ++index) {
      if (!match.matches(outputs[index])) continue;
      payments.push_back({coin::of({copy->hash, index}, {}, outputs[index])});
    }
    const auto at = view.position_of(*copy);
    if (!at) continue;
    for (auto& each : std::span{payments}.subspan(start->second)) {
      if (each.output.point.hash != copy->hash) break;
      each.paid_at = each.accepted ? std::min(each.paid_at, *at) : *at;
      each.output.at = std::max(each.output.at, *at);
      each.accepted = true;
    }
  }
  return payments;
}

}  // namespace

address_summary summarise_address(node_view& view, byte_view locking_bytecode,
                                  const history_request& request) {
  auto payments = payments_to(view, output_match::script(locking_bytecode));
  std::vector<outpoint> points;
  points.reserve(payments.size());
  for (const auto& each : payments) points.push_back(each.output.point);
  const auto spenders = view.spenders_of(points);

  address_summary summary;
  std::vector<history_entry> parts;
  for (std::size_t at = 0; at < payments.size(); ++at) {
    coin& output = payments[at].output;
    if (spenders[at]) parts.push_back({spenders[at]->txid, spenders[at]->at, {}, {output.value}});
    if (!payments[at].accepted) continue;
    parts.push_back({output.point.hash, payments[at].paid_at, {output.value}, {}});
    summary.received += output.value;
    if (!output.is_spendable()) {
      if (!output.at.mined()) summary.unconfirmed -= output.value;
    } else if (!spenders[at]) {
      summary.unspent.push_back(std::move(output));
    }
  }
  std::ranges::stable_sort(summary.unspent, std::greater{}, &coin::at);
  const auto entries = merge_entries(std::move(parts));
  for (const auto& entry : entries) {
    if (!entry.at.mined()) summary.unconfirmed.value += entry.received.value - entry.sent.value;
  }
  summary.transaction_count = entries.size();
  summary.history = page_of(entries, request);
  return summary;
}

history_page address_history(node_view& view, byte_view locking_bytecode,
                             const history_request& request) {
  // A script that looks like a token prefix is not filed under itself.
  if (may_have_token(locking_bytecode))
    return summarise_address(view, locking_bytecode, request).history;
  if (auto page = history_walk{view, locking_bytecode, request}.run()) return std::move(*page);
  return summarise_address(view, locking_bytecode, request).history;
}

}  // namespace dovetail::query

#include "storage/read/lookups.hpp"

#include <algorithm>
#include <set>

#include "storage/read/departures.hpp"
#include "storage/read/reader/wide_copies.hpp"
#include "storage/read/reader/work.hpp"

namespace dovetail::query {
namespace {

/// A spender without an id was replaced. Its parent may have been too, and then only a mempool's
/// history has the bytes.
std::optional<transaction_copy> source_for(reader& source, const hash256& txid,
                                           transaction_id spender) {
  auto copy = find_any_copy(source, txid, spender);
  if (copy || spender != 0) return copy;
  for (const stored_node& node : source.nodes()) {
    if (auto replaced = replaced_transaction(source, node, txid)) return replaced;
  }
  return {};
}

}  // namespace

std::vector<transaction_copy> copies_of(reader& source, const hash256& txid) {
  std::vector<transaction_copy> copies;
  for (const auto id : source.with_txid(txid)) {
    auto copy = source.load(id);
    if (copy && copy->hash == txid) copies.push_back(std::move(*copy));
  }
  return copies;
}

std::optional<transaction_copy> find_transaction(reader& source, const hash256& txid) {
  for (const auto id : source.with_txid(txid)) {
    auto copy = source.load(id);
    if (copy && copy->hash == txid) return copy;
  }
  return {};
}

std::optional<transaction_copy> find_transaction(reader& source, transaction_id id) {
  auto copy = source.load(id);
  if (copy && !is_first_copy(source, *copy)) return {};
  return copy;
}

std::optional<transaction_copy> find_any_copy(reader& source, const hash256& txid,
                                              transaction_id near) {
  std::optional<transaction_copy> copy;
  source.offer_with_txid(txid, near, [&](transaction_id id) {
    copy = source.load(id);
    if (copy && copy->hash != txid) copy.reset();
    return copy.has_value();
  });
  return copy;
}

bool is_first_copy(reader& source, const transaction_copy& copy) {
  if (!source.may_repeat(copy.id)) return true;
  for (const auto id : source.with_txid(copy.hash)) {
    if (id >= copy.id) break;
    const auto earlier = source.load(id);
    if (earlier && earlier->hash == copy.hash) return false;
  }
  return true;
}

std::vector<inclusion> inclusions_of(reader& source, const hash256& txid) {
  std::vector<inclusion> found;
  for (const auto& copy : copies_of(source, txid)) {
    if (const auto block = source.place_of(copy.id)) {
      found.push_back({*block, copy.id - block->first_transaction});
    }
  }
  return found;
}

std::vector<spend> spends_of(reader& source, const outpoint& point) {
  std::vector<spend> found;
  std::set<hash256> seen;
  for (const auto id : source.spending(point.hash, point.index)) {
    const auto copy = source.load(id);
    if (!copy || !seen.insert(copy->hash).second) continue;
    for (const std::uint32_t index : copy->view.inputs_spending(point.hash, point.index)) {
      found.push_back({*copy, index});
    }
  }
  return found;
}

bool has_mweb_part(reader& source, const shared_view& transaction, transaction_id id) {
  // Only a transaction that MWEB funds can do without inputs.
  return transaction.inputs().empty() ||
         (transaction.has_pegin_script() && source.may_be_litecoin(id, transaction));
}

std::optional<output_view> source_finder::output(const outpoint& point, transaction_id near) {
  if (point.is_null()) return {};
  auto known = remembered_.find(point.hash);
  if (known == remembered_.end()) {
    auto copy = source_for(*source_, point.hash, near);
    if (!copy) return {};
    if (remembered_bytes_ > remembered_bytes_max) {
      remembered_.clear();
      remembered_bytes_ = 0;
    }
    remembered_bytes_ += copy->raw->size();
    known = remembered_.emplace(point.hash, std::move(*copy)).first;
  }
  const auto& outputs = known->second.view.outputs();
  if (point.index >= outputs.size()) return {};
  return outputs[point.index];
}

std::optional<std::int64_t> source_finder::fee(const shared_view& transaction, transaction_id id) {
  if (has_mweb_part(*source_, transaction, id)) return {};
  return transparent_fee(transaction, id);
}

std::optional<std::int64_t> source_finder::transparent_fee(const shared_view& transaction,
                                                           transaction_id id) {
  if (const kept_copy* known = source_->kept(id);
      known != nullptr && (known->transparent_fee || known->lacks_source)) {
    return known->transparent_fee;
  }
  const auto fee = add_up_fee(transaction, id);
  if (kept_copy* known = source_->kept(id)) {
    known->transparent_fee = fee;
    known->lacks_source = !fee;
  }
  return fee;
}

std::optional<std::int64_t> source_finder::add_up_fee(const shared_view& transaction,
                                                      transaction_id id) {
  // What MWEB alone funds has no transparent fee, rather than a negative one.
  if (transaction.inputs().empty()) return 0;
  amount_sum fee{-transaction.output_total().value};
  // In this order each source is read once, however many there are.
  for (const std::uint32_t index : transaction.inputs_by_outpoint()) {
    ++work_done();
    const auto spent = output(transaction.inputs()[index].previous, id);
    if (!spent) return {};
    fee += spent->value;
  }
  return fee.narrow();
}

}  // namespace dovetail::query

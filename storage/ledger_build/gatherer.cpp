#include "storage/ledger_build/gatherer.hpp"

#include <algorithm>

#include "storage/read/lookups.hpp"

namespace dovetail::ledger {

std::optional<gatherer::earlier> gatherer::load_earlier(query::transaction_id id) {
  const auto block = chain_.source().place_of(id);
  auto copy = block && block->height < target_.first ? chain_.load(id) : std::nullopt;
  if (!copy) return {};
  const place at{block->height, static_cast<std::uint32_t>(id - block->first_transaction)};
  return earlier{std::move(*copy), at, at};
}

std::optional<gatherer::earlier> gatherer::find_earlier(const hash256& txid) {
  std::optional<earlier> found;
  const auto consider = [&](query::transaction_id id) {
    const auto next = load_earlier(id);
    if (!next || next->copy.hash != txid) return false;
    if (!found) found = next;
    found->first = std::min(found->first, next->first);
    found->last = std::max(found->last, next->last);
    return !found->copy.view.is_coinbase();
  };
  chain_.source().offer_with_txid(txid, query::first_mempool_id, consider);
  return found;
}

output_owners gatherer::owners_of(const earlier& payer, std::uint32_t index) const {
  const output_view& output = payer.copy.view.outputs()[index];
  return output_owners::of(output, sha256(locking_bytecode_of(output.script)),
                           payer.first.height >= target_.first_token_height);
}

void gatherer::add_input(const outpoint& point, const place& at) {
  const short_outpoint shortened = space_.shorten(point);
  if (space_.progress.round.contains(shortened.bucket()))
    inputs_.push_back({shortened, at.height, at.transaction});
}

void gatherer::add_output(const hash256& txid, const place& at, const output_view& output,
                          const subject& owner, bool is_settled) {
  const short_outpoint point = space_.shorten({txid, at.output});
  if (!space_.progress.round.contains(point.bucket())) return;
  outputs_.push_back({{point, at.height, at.transaction},
                      at.output,
                      owner.kind(),
                      is_settled,
                      space_.tag_of(owner),
                      output.value});
}

std::int64_t gatherer::hand_over() {
  const std::int64_t count = std::ssize(outputs_) + std::ssize(inputs_);
  for (const output_record& each : outputs_) space_.outputs.add(each, each.head.point.bucket());
  for (const input_record& each : inputs_) space_.inputs.add(each, each.point.bucket());
  outputs_.clear();
  inputs_.clear();
  return count;
}

void gatherer::add_settled(const earlier& payer, std::uint32_t index) {
  owners_of(payer, index).each([&](const subject& owner) {
    add_output(payer.copy.hash, {payer.last.height, payer.last.transaction, index},
               payer.copy.view.outputs()[index], owner, true);
  });
}

std::vector<std::optional<query::node_view::spender>> gatherer::earlier_spenders(
    std::span<const outpoint> points) {
  auto spenders = chain_.spenders_of(points);
  for (auto& spender : spenders) {
    if (spender && spender->at.height >= target_.first) spender.reset();
  }
  return spenders;
}

std::vector<bool> gatherer::take_over_from_earlier_copy(const chain_batch::item& coinbase) {
  const auto original = find_earlier(coinbase.txid);
  if (!original) return {};
  std::vector<outpoint> points;
  for (std::uint32_t index = 0; index < coinbase.owners.size(); ++index)
    points.push_back({coinbase.txid, index});
  std::vector<bool> spent;
  for (const auto& spender : earlier_spenders(points)) {
    if (!spender) add_settled(*original, spent.size());
    spent.push_back(spender.has_value());
  }
  return spent;
}

void gatherer::add_sources(std::vector<outpoint> spent) {
  std::ranges::sort(spent);
  std::optional<earlier> payer;
  for (std::size_t at = 0; at < spent.size(); ++at) {
    if (at == 0 || spent[at].hash != spent[at - 1].hash) payer = find_earlier(spent[at].hash);
    if (payer && spent[at].index < payer->copy.view.outputs().size())
      add_settled(*payer, spent[at].index);
  }
}

std::int64_t gatherer::add(chain_batch& batch, const busy_filter& busy) {
  const bool looks_below = target_.first > 0;
  const auto may_be_busy = [&](const std::optional<subject>& owner) {
    return owner && busy.may_have(owner->key_under(space_.key_mask));
  };
  const auto items = batch.parse();
  batch.find_owners(target_.first_token_height);
  for (const chain_batch::item& each : items) {
    for (const output_owners& owners : each.owners)
      owners.each([&](const subject& owner) { busy.prefetch(owner.key_under(space_.key_mask)); });
  }
  batch.find_txids([&](const chain_batch::item& each) {
    return each.view.is_coinbase() || std::ranges::any_of(each.owners, [&](const auto& owners) {
             return may_be_busy(owners.script) || may_be_busy(owners.category);
           });
  });
  std::int64_t inputs = 0;
  std::vector<outpoint> spent;
  for (const chain_batch::item& each : items) {
    inputs += std::ssize(each.view.inputs());
    std::vector<bool> gone;
    if (!each.view.is_coinbase()) {
      for (const input_view& input : each.view.inputs()) {
        add_input(input.previous, each.at);
        if (looks_below) spent.push_back(input.previous);
      }
    } else if (looks_below) {
      gone = take_over_from_earlier_copy(each);
    }
    for (place at = each.at; at.output < each.owners.size(); ++at.output) {
      if (!gone.empty() && gone[at.output]) continue;
      each.owners[at.output].each([&](const subject& owner) {
        if (may_be_busy(owner))
          add_output(each.txid, at, each.view.outputs()[at.output], owner, false);
      });
    }
  }
  add_sources(std::move(spent));
  return inputs;
}

std::vector<query::transaction_id> gatherer::payers_of(key busy) {
  hash256 leading;
  boost::endian::store_big_u64(leading.data.data(), busy << (64 - key_bits));
  auto ids = chain_.source().paying(subject_kind::script, leading);
  std::ranges::copy(chain_.source().paying(subject_kind::category, leading),
                    std::back_inserter(ids));
  return ids;
}

void gatherer::add_earlier_history(query::transaction_id id, std::span<const key> busy) {
  const auto payer = load_earlier(id);
  if (!payer) return;
  std::vector<outpoint> points;
  for (place at = payer->first; at.output < payer->copy.view.outputs().size(); ++at.output) {
    owners_of(*payer, at.output).each([&](const subject& owner) {
      if (!std::ranges::binary_search(busy, owner.key_under(space_.key_mask))) return;
      add_output(payer->copy.hash, at, payer->copy.view.outputs()[at.output], owner, false);
      points.push_back({payer->copy.hash, at.output});
    });
  }
  const auto spenders = earlier_spenders(points);
  for (std::size_t at = 0; at < points.size(); ++at) {
    if (const auto& spender = spenders[at]) {
      add_input(points[at], {spender->at.height, static_cast<std::uint32_t>(spender->at.index)});
    }
  }
}

}  // namespace dovetail::ledger

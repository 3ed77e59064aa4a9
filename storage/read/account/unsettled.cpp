#include "storage/read/account/unsettled.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "storage/ledger/unmined_inputs.hpp"
#include "storage/read/lookups.hpp"

namespace dovetail::query {
namespace {

/// Looking up what one input spends costs as much as asking whether this many coins are spent.
constexpr std::int64_t coins_per_input = 8;
constexpr std::int64_t usual_inputs_per_transaction = 2;
constexpr std::size_t coins_asked_at_once = 1 << 16;

bool has_gaps(const stored_node& node) {
  return node.chain.saved.count() != ledger::unbroken_top(node.chain) + 1;
}

/// Gathers the account's outputs from the copies of their transactions.
class payment_list {
public:
  payment_list(node_view& view, const account_name& name) : view_{view}, name_{name} {}

  /// Nothing unless it pays the account, and may count.
  std::optional<transaction_copy> load(transaction_id id) {
    auto copy = load_payer(view_, id);
    const auto is_owned = [&](const output_view& output) { return name_.owns(output); };
    return copy && std::ranges::any_of(copy->view.outputs(), is_owned) ? copy : std::nullopt;
  }

  void add(const transaction_copy& payer) {
    const auto [start, is_new] = starts_.try_emplace(payer.hash, payments_.size());
    const auto& outputs = payer.view.outputs();
    for (std::uint32_t index = 0; is_new && index < outputs.size(); ++index) {
      if (name_.owns(outputs[index]))
        payments_.push_back({coin::of({payer.hash, index}, {}, outputs[index])});
    }
    const auto at = view_.position_of(payer);
    if (!at) return;
    for (payment& each : std::span{payments_}.subspan(start->second)) {
      if (each.output.point.hash != payer.hash) break;
      const bool is_repeat = std::exchange(each.standing, payment::accepted) == payment::accepted;
      // A mempool's copy comes last, and adds nothing to a block's.
      if (is_repeat && !at->mined()) return;
      each.paid_at = is_repeat ? std::min(each.paid_at, *at) : *at;
      each.output.at = std::max(each.output.at, *at);
      each.output.spendable = is_spendable(each.output.output(), each.output.at.height);
    }
  }

  std::vector<payment> with_spenders(transaction_ranges within) && {
    std::vector<outpoint> points;
    points.reserve(payments_.size());
    for (const payment& each : payments_) points.push_back(each.output.point);
    auto spenders = view_.spenders_of(points, within);
    for (std::size_t at = 0; at < points.size(); ++at) payments_[at].spender = spenders[at];
    return std::move(payments_);
  }

private:
  node_view& view_;
  const account_name& name_;
  std::vector<payment> payments_;
  /// Where each payer's outputs start, since a later copy may be the one that the node accepts.
  std::unordered_map<hash256, std::size_t> starts_;
};

/// Finds which of the ledger's coins have been spent above the settled block. An input names no
/// script, so either each such input is looked up or each coin is, whichever are fewer.
class settled_spends {
public:
  settled_spends(node_view& view, const account_name& name, block_height settled_height,
                 std::vector<payment>& found)
      : view_{view}, name_{name}, settled_height_{settled_height}, found_{found} {}

  void ask_about_coins(const ledger::account& settled, transaction_ranges within) {
    ledger::coin_cursor coins{view_.source().connection(), settled.parts, direction::forwards};
    for (bool has_more = true; has_more;) {
      std::vector<coin> batch;
      std::vector<outpoint> points;
      while (has_more && batch.size() < coins_asked_at_once) {
        const ledger::coin* kept = coins.next();
        has_more = kept != nullptr;
        if (!has_more) break;
        name_.expand(*kept, batch.emplace_back());
        points.push_back(batch.back().point);
      }
      const auto spenders = view_.spenders_of(points, within);
      for (std::size_t at = 0; at < batch.size(); ++at) {
        if (spenders[at])
          found_.push_back({std::move(batch[at]), payment::settled, {}, spenders[at]});
      }
    }
  }

  void look_up_inputs(transaction_range spenders) {
    while (const auto spender = view_.source().first_in(spenders, direction::forwards)) {
      spenders.first = spender->id + 1;
      const auto at = view_.position_of(*spender);
      for (std::uint32_t input = 0; at && input < spender->view.inputs().size(); ++input)
        look_up(*spender, *at, input);
    }
  }

  void look_up_inputs(std::span<const ledger::unmined_input> listed) {
    std::optional<transaction_copy> spender;
    for (const auto& [id, input] : listed) {
      if (!spender || spender->id != first_mempool_id + id)
        spender = view_.load(first_mempool_id + id);
      if (spender) look_up(*spender, view_.position_of(*spender).value(), input);
    }
  }

private:
  void look_up(const transaction_copy& spender, const position& at, std::uint32_t input) {
    const outpoint& point = spender.view.inputs().at(input).previous;
    const auto any_copy = sources_.output(point);
    if (!any_copy || !name_.owns(*any_copy)) return;
    if (!payer_ || payer_->hash != point.hash) payer_ = view_.find(point.hash);
    if (!payer_) return;
    const position paid_at = view_.coin_position(*payer_);
    const output_view& output = payer_->view.outputs()[point.index];
    if (paid_at.height > settled_height_ || is_overlong(output) || !seen_.insert(point).second)
      return;
    // A mempool can hold for a moment what an old block has overtaken.
    if (!at.mined() && view_.spend_of(point).value().spender.id != spender.id) return;
    found_.push_back({coin::of(point, paid_at, output),
                      payment::settled,
                      {},
                      node_view::spender{spender.hash, at, input}});
  }

  node_view& view_;
  const account_name& name_;
  block_height settled_height_;
  std::vector<payment>& found_;
  source_finder sources_{view_.source()};
  std::optional<transaction_copy> payer_;
  std::unordered_set<outpoint> seen_;
};

void add_settled_spends(node_view& view, const account_name& name, const ledger::account& settled,
                        const ledger_outline& outline, std::vector<payment>& found) {
  reader& source = view.source();
  const auto& blocks = outline.unsettled_blocks;
  settled_spends spends{view, name, outline.settled_height(), found};
  if (!blocks) return spends.ask_about_coins(settled, every_transaction);

  // Unspendable coins are few, and are asked about along with the rest.
  std::int64_t inputs_left = settled.sums.coins / coins_per_input;
  for (const transaction_range block : *blocks)
    inputs_left -= usual_inputs_per_transaction * (block.last - block.first);
  const transaction_range unlisted{first_mempool_id + ledger::top_of(outline.listed) + 1};
  source.scan(unlisted, direction::forwards, [&](transaction_id, byte_view) {
    return (inputs_left -= usual_inputs_per_transaction) >= 0;
  });
  const auto inputs = ledger::unmined_inputs(source.connection(), outline.listed, name.subject());
  if (inputs_left < std::ssize(inputs)) return spends.ask_about_coins(settled, *blocks);
  for (const transaction_range block : *blocks)
    spends.look_up_inputs({block.first + 1, block.last});
  spends.look_up_inputs(inputs);
  spends.look_up_inputs(unlisted);
}

}  // namespace

std::optional<transaction_copy> load_payer(node_view& view, transaction_id id) {
  return has_gaps(view.node()) ? view.source().load(id) : view.load(id);
}

std::vector<payment> all_activity(node_view& view, const account_name& name) {
  reader& source = view.source();
  payment_list list{view, name};
  for (const transaction_id id :
       name.locking_bytecode ? source.paying(output_match::script(*name.locking_bytecode)).value()
                             : source.paying(name.kind, name.hash)) {
    if (const auto payer = list.load(id)) list.add(*payer);
  }
  return std::move(list).with_spenders(every_transaction);
}

std::optional<std::vector<payment>> unsettled_activity(node_view& view, const account_name& name,
                                                       const ledger::account& settled,
                                                       const ledger_outline& outline) {
  reader& source = view.source();
  const auto& blocks = outline.unsettled_blocks;
  const transaction_ranges within = blocks ? transaction_ranges{*blocks} : every_transaction;
  const auto is_settled = [&](transaction_id id) {
    const auto block = view.accepted_place(id);
    return block && block->height <= outline.settled_height();
  };
  payment_list list{view, name};
  const bool from_anywhere = has_gaps(view.node());
  for (const transaction_id id :
       source.paying(name.kind, name.hash, from_anywhere ? every_transaction : within)) {
    const auto payer = is_settled(id) ? std::nullopt : list.load(id);
    if (!payer) continue;
    const bool is_accepted = view.position_of(*payer).has_value();
    const bool may_repeat = !is_accepted || !payer->mined() || payer->view.is_coinbase();
    const auto earliest =
        may_repeat && !settled.parts.empty() ? view.find(payer->hash) : std::nullopt;
    if (!earliest || !is_settled(earliest->id)) {
      list.add(*payer);
    } else if (is_accepted && payer->mined()) {
      return {};
    }
  }
  auto activity = std::move(list).with_spenders(within);
  if (settled.parts.empty()) return activity;
  // The look-ups below name no settled spender, whose block a reorganisation may take away.
  source.looked_at().chains = true;
  add_settled_spends(view, name, settled, outline, activity);
  return activity;
}

}  // namespace dovetail::query

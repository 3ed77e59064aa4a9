#include "storage/read/account/unsettled.hpp"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "storage/ledger/unmined_inputs.hpp"
#include "storage/read/lookups.hpp"
#include "storage/read/reader/work.hpp"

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

  struct paying_copy : transaction_copy {
    shared_view::indexes owned;
  };

  /// Nothing unless it pays the account, and may count.
  std::optional<paying_copy> load(transaction_id id) {
    auto copy = load_payer(view_, id);
    if (!copy) return {};
    auto owned = name_.outputs_in(copy->view);
    if (owned.empty()) return {};
    return paying_copy{std::move(*copy), std::move(owned)};
  }

  void add(const paying_copy& payer) {
    const auto [start, is_new] = starts_.try_emplace(payer.hash, payments_.size());
    for (const std::uint32_t index :
         std::span{payer.owned}.first(is_new ? payer.owned.size() : 0)) {
      payments_.push_back({coin::of({payer.hash, index}, {}, payer.view.outputs()[index])});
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

  void ask_about_coins(const ledger::account_record& settled, transaction_ranges within) {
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
    ++work_done();
    const outpoint& point = spender.view.inputs().at(input).previous;
    const auto any_copy = sources_.output(point);
    if (!any_copy || !name_.owns(*any_copy)) return;
    if (!payer_ || payer_->hash != point.hash) payer_ = view_.find(point.hash);
    if (!payer_) return;
    const position paid_at = view_.coin_position(*payer_);
    const output_view& output = payer_->view.outputs()[point.index];
    if (paid_at.height > settled_height_ || is_overlong(output) || !seen_.insert(point).second)
      return;
    // For a moment the mempool can hold a spend of a coin that a newly saved old block has spent.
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

/// Whether these transactions have at most `most` inputs in all. It reads no further than that.
bool have_inputs_within(reader& source, std::span<const transaction_range> ranges,
                        std::int64_t most) {
  std::int64_t guess = 0;
  for (const transaction_range ids : ranges) {
    if (ids.last < first_mempool_id)
      guess += usual_inputs_per_transaction * (ids.last - ids.first + 1);
  }
  if (guess > most) return false;
  // They are counted as well, since one transaction may have thousands.
  for (transaction_range ids : ranges) {
    while (const auto copy = source.first_in(ids, direction::forwards)) {
      ids.first = copy->id + 1;
      most -= std::ssize(copy->view.inputs());
      if (most < 0) return false;
    }
  }
  return true;
}

void add_settled_spends(node_view& view, const account_name& name,
                        const ledger::account_record& settled, const ledger_outline& outline,
                        std::vector<payment>& found) {
  reader& source = view.source();
  const auto& blocks = outline.unsettled_blocks;
  settled_spends spends{view, name, outline.settled_height(), found};
  if (!blocks) return spends.ask_about_coins(settled, every_transaction);

  // The ledger lists the inputs of most of the mempool. Those of the rest, and of the unsettled
  // blocks, are known only by reading their transactions.
  const auto listed = ledger::unmined_inputs(source.connection(), outline.listed, name.subject());
  std::vector<transaction_range> unlisted;
  for (const transaction_range block : *blocks) unlisted.push_back({block.first + 1, block.last});
  unlisted.push_back({first_mempool_id + ledger::top_of(outline.listed) + 1});
  if (!have_inputs_within(source, unlisted,
                          settled.sums.coins / coins_per_input - std::ssize(listed))) {
    return spends.ask_about_coins(settled, *blocks);
  }
  for (const transaction_range ids : unlisted) spends.look_up_inputs(ids);
  spends.look_up_inputs(listed);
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
                                                       const ledger::account_record& settled,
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
  // A reorganisation may undo a settled spend, and no key that is looked up here would show that.
  source.looked_at().chains = true;
  add_settled_spends(view, name, settled, outline, activity);
  return activity;
}

}  // namespace dovetail::query

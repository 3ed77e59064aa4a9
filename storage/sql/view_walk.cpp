#include "storage/sql/view_walk.hpp"

#include <algorithm>

namespace dovetail::query {
namespace {

block_span span_of(const conditions& asked) {
  const auto bounded = [](std::int64_t height) {
    return static_cast<block_height>(std::min<std::int64_t>(height, position::mempool));
  };
  block_span span{{bounded(asked.heights.first), bounded(asked.heights.last)},
                  asked.times,
                  asked.index_in_block,
                  asked.order.value_or(direction::forwards)};
  if (asked.only_unmined) span.heights = {};
  return span;
}

}  // namespace

view_walk::view_walk(sql_session& session, node_view& view, const conditions& asked, purpose use)
    : session_{session}, view_{view}, asked_{asked}, use_{use}, allowed_{span_of(asked)} {
  reader& source = view.source();
  if (asked.txid) {
    list_by_txid();
  } else if (asked.spender) {
    list_by_spender();
  } else if (use != purpose::transactions && reader::is_indexed(asked.outputs)) {
    require_blocks(allowed_);
    cursor_ = transaction_cursor::paying(source, asked.outputs, {.view = &view});
  } else {
    require_blocks(allowed_);
    is_keyed_ = false;
    rest_ = allowed_;
    rest_.heights.last = std::min(rest_.heights.last, node().chain.tip.height);
    rest_.narrow_by_time(view);
    if (use != purpose::transactions && !asked.only_mined) {
      cursor_ = transaction_cursor::all(source, {.ids = {first_mempool_id}, .view = &view});
    }
  }
  session_.walks.push_back(this);
}

view_walk::~view_walk() { std::erase(session_.walks, this); }

bool view_walk::scans_all() const {
  return !is_keyed_ && !asked_.only_mined && !asked_.only_unmined;
}

void view_walk::require_blocks(const block_span& needed) {
  if (use_ != purpose::unspent_outputs) session_.require_blocks(node(), needed);
}

void view_walk::list_by_txid() {
  const view_walk* outer = session_.walk_at(*asked_.txid, node().id);
  if (outer != nullptr && !outer->copy().view.is_coinbase()) {
    found_ = outer->copy();
  } else {
    txids_ = {*asked_.txid};
  }
}

void view_walk::list_by_spender() {
  spender_ = view_.find(*asked_.spender);
  if (!spender_) return require_blocks({.heights = {allowed_.heights.first, position::mempool}});
  for (const std::uint32_t index : spender_->view.inputs_by_outpoint()) {
    const hash256& source = spender_->view.inputs()[index].previous.hash;
    if (txids_.empty() || txids_.back() != source) txids_.push_back(source);
  }
}

bool view_walk::next() {
  // The mempool's heights are NULL, which SQLite sorts first.
  if (asked_.order == direction::forwards) return next_listed() || next_in_blocks();
  return next_in_blocks() || next_listed();
}

std::optional<transaction_copy> view_walk::take_listed() {
  if (found_) return std::exchange(found_, {});
  while (!txids_.empty()) {
    const hash256 txid = txids_.back();
    txids_.pop_back();
    if (auto copy = view_.find(txid)) return copy;
    // No block holds what a coinbase claims to spend.
    if (txid != hash256{}) require_blocks(allowed_);
  }
  return cursor_ ? cursor_->next() : std::nullopt;
}

bool view_walk::next_listed() {
  is_in_turn_ = false;
  while ((copy_ = take_listed())) {
    at_ = use_ == purpose::transactions ? view_.position_of(*copy_).value()
                                        : view_.coin_position(*copy_);
    if (at_.mined() ? allowed_.heights.contains(at_.height)
                    : use_ != purpose::transactions && !asked_.only_mined) {
      return true;
    }
  }
  cursor_.reset();
  return false;
}

bool view_walk::next_in_blocks() {
  reader& source = view_.source();
  while (true) {
    while (left_in_block_.first > left_in_block_.last) {
      const block_span before = rest_;
      block_ = rest_.take_block(view_);
      if (!block_) return false;
      left_in_block_ = before.ids_in(*block_);
    }
    copy_ = source.first_in(left_in_block_, rest_.way).value();
    rest_.way == direction::forwards ? ++left_in_block_.first : --left_in_block_.last;
    at_ = {block_->height, copy_->id - block_->first_transaction};
    is_in_turn_ = true;
    values_.move_to(*copy_);
    if (spenders_) spenders_->move_to(*copy_);
    if (++transactions_read_ % sql_session::transactions_per_report == 0 && session_.is_watched()) {
      if (!transactions_in_all_) transactions_in_all_ = allowed_.count(view_);
      session_.report("reading the chain", transactions_read_, *transactions_in_all_);
    }
    is_repeated_ = copy_->view.is_coinbase() && source.may_repeat(copy_->id) &&
                   source.with_txid(copy_->hash).size() > 1;
    if (!is_repeated_ || is_place_of_repeat()) return true;
  }
}

bool view_walk::is_place_of_repeat() {
  if (use_ == purpose::transactions) return view_.find(copy_->hash).value().id == copy_->id;
  return view_.coin_position(*copy_) == at_;
}

std::int64_t view_walk::timestamp() {
  if (is_in_turn_) return block_->header.timestamp;
  return view_.source().nearest_block(node().id, at_.height, rest_.way).value().header.timestamp;
}

shared_view::indexes view_walk::wanted_outputs() const {
  const shared_view& payer = copy_->view;
  shared_view::indexes wanted;
  if (spender_) {
    for (const std::uint32_t input : spender_->view.inputs_spending(copy_->hash, {})) {
      wanted.push_back(spender_->view.inputs()[input].previous.index);
    }
  } else if (asked_.index) {
    wanted = {*asked_.index};
  } else {
    return payer.outputs_matching(asked_.outputs);
  }
  std::erase_if(wanted, [&](std::uint32_t index) { return index >= payer.outputs().size(); });
  return wanted;
}

bool view_walk::has_answers(chain_pass& pass, std::size_t count) {
  return is_in_turn_ && pass.want({*block_, *copy_, rest_, transactions_read_}, count);
}

/// If so, a source that a pass did not find is not worth a look-up.
bool view_walk::has_every_lower_block() const {
  const auto saved = node().chain.saved.range_of(at_.height);
  return saved && saved->first == 0;
}

void view_walk::require_sources() { require_blocks({.heights = {0, at_.height}}); }

std::optional<std::int64_t> view_walk::input_value(std::uint32_t index) {
  if (has_answers(values_, 1)) {
    const auto value = values_.input_value(index);
    if (value || has_every_lower_block()) return value;
  }
  // Any stored copy of the source will do, even one that is not on this chain.
  const auto spent = sources_.output(copy_->view.inputs()[index].previous, copy_->id);
  if (spent) return spent->value;
  require_sources();
  return {};
}

std::optional<std::int64_t> view_walk::fee() {
  const shared_view& spender = copy_->view;
  if (has_mweb_part(view_.source(), spender, copy_->id)) return {};
  const std::size_t count = spender.inputs().size();
  if (std::exchange(fee_asked_of_, copy_->id) != copy_->id) {
    const bool has_passed = has_answers(values_, count);
    fee_ = has_passed ? add_up_fee() : std::nullopt;
    if (!fee_ && !(has_passed && has_every_lower_block())) {
      fee_ = sources_.transparent_fee(spender, copy_->id);
    }
  }
  if (!fee_) require_sources();
  return fee_;
}

std::optional<std::int64_t> view_walk::add_up_fee() const {
  amount_sum fee{-copy_->view.output_total().value};
  for (std::uint32_t index = 0; index < copy_->view.inputs().size(); ++index) {
    const auto value = values_.input_value(index);
    if (!value) return {};
    fee += *value;
  }
  return fee.narrow();
}

std::optional<spent_at> view_walk::spender(std::uint32_t index, bool with_txid) {
  using enum chain_pass::finding;
  if (!spenders_) spenders_.emplace(session_, view_, with_txid ? spenders : spending_heights);
  // The spender of a repeated coinbase may be below it, where no pass looks.
  if (!is_repeated_ && (!with_txid || spenders_->kind() == spenders) &&
      has_answers(*spenders_, 1)) {
    return spenders_->spender(index);
  }
  const auto spend = view_.spend_of({copy_->hash, index}, copy_->id);
  if (!spend) return {};
  return spent_at{view_.position_of(spend->spender).value().height, spend->spender.hash};
}

}  // namespace dovetail::query

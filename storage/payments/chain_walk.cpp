#include "storage/payments/chain_walk.hpp"

namespace dovetail::payments {

/// The part of a walk that lies in one step.
class chain_walk::pass {
public:
  pass(step& now, const place& start, const place& goal, const payer_sink& reported)
      : now_{now}, at_{start}, goal_{goal}, reported_{reported} {}

  const place& at() const { return at_; }

  /// Reads until the plan, the way to the goal or the step is at its end.
  void follow(const search_plan& plan) {
    const place end = std::min(goal_, place{plan.last_height()});
    do {
      const auto [height, transaction] = next_unread();
      const auto stretch = plan.next(height, transaction);
      if (stretch && place{stretch->height, stretch->first, 0} <= end) {
        read(*stretch);
      } else {
        at_ = end;
      }
    } while (at_ < end && !now_.is_over());
  }

private:
  /// A transaction that has been read to its end has the highest output that a cursor can name.
  static constexpr std::uint32_t last_output = place::past_all - 1;
  /// Reading the clock after every transaction would cost a tenth of the time.
  static constexpr std::uint32_t transactions_between_checks = 64;

  std::pair<block_height, std::uint32_t> next_unread() const {
    if (at_.transaction == place::past_all) return {at_.height + 1, 0};
    return {at_.height, at_.transaction + (at_.output == last_output ? 1 : 0)};
  }

  void read(const search_plan::stretch& wanted) {
    if (!block_ || block_->height != wanted.height) {
      block_ =
          now_.source().nearest_block(now_.chain().node, wanted.height, query::direction::forwards);
    }
    const query::transaction_id base = block_.value().first_transaction;
    const query::transaction_id last = std::min(base + wanted.last, block_->last_transaction());
    bool goes_on = true;
    now_.source().scan({base + wanted.first, last}, query::direction::forwards,
                       [&](query::transaction_id id, byte_view raw) {
                         const auto index = static_cast<std::uint32_t>(id - base);
                         const bool done = !now_.concerns(id, raw, parsed_) || report(id, index);
                         if (done) at_ = std::min(goal_, place{wanted.height, index, last_output});
                         const bool checks = (index + 1) % transactions_between_checks == 0;
                         return goes_on = done && at_ < goal_ && !(checks && now_.is_over());
                       });
    if (goes_on && last == block_->last_transaction()) at_ = std::min(goal_, place{wanted.height});
  }

  /// Returns false if the step was full before the transaction's last part.
  bool report(query::transaction_id id, std::uint32_t index) {
    const hash256 txid = parsed_.txid();
    if (is_repeat(txid)) return true;
    cursor mark = now_.headers.cursor_at({block_->height});
    const bool is_resumed = at_ >= place{block_->height, index, 0};
    for (auto part = now_.next_part(parsed_, id, is_resumed ? at_.output + 1 : 0); part;
         part = now_.next_part(parsed_, id, *part + 1)) {
      mark.at = {block_->height, index, *part};
      if (mark.at > goal_) break;
      if (now_.is_full()) {
        reported_(txid, false);
        return false;
      }
      now_.report_part(parsed_, txid, *part, &*block_, now_.text_of(mark));
      at_ = mark.at;
    }
    reported_(txid, true);
    return true;
  }

  /// Early coinbases could repeat a txid, and the second made no new coins.
  bool is_repeat(const hash256& txid) const {
    if (!parsed_.is_coinbase()) return false;
    const auto earliest = now_.view.find(txid);
    return earliest && !block_->contains(earliest->id);
  }

  step& now_;
  place at_;
  place goal_;
  const payer_sink& reported_;
  std::optional<query::stored_block> block_;
  transaction_view parsed_;
};

bool chain_walk::advance(step& now, const place& goal, const payer_sink& reported) {
  if (reached_.at >= goal) return true;
  if (!plan_ || !plan_->still_holds(now)) {
    plan_.emplace(now, height_range{reached_.at.whole_height() + 1, goal.height});
  }
  if (!plan_->prepare(now)) return false;
  pass reading{now, reached_.at, goal, reported};
  reading.follow(*plan_);
  reached_ = now.headers.cursor_at(reading.at());
  if (reached_.at >= place{plan_->last_height()}) plan_.reset();
  return reached_.at >= goal;
}

}  // namespace dovetail::payments

#include "actors/fees/mempool_meter.hpp"

namespace dovetail {

void mempool_meter::ask(extent needed, taker take, turn& current) {
  asked_at_ = current.now();
  wants_listing_ |= current.now() >= listed_at_ + fresh_time;
  if (!wants_listing_ && !gauge_.has_work()) return take(latest(), current);
  const bool whole = needed == extent::whole;
  auto& line = whole ? awaiting_whole_ : awaiting_part_;
  if (line.size() >= waiting_max) {
    return take({.failure = "too many are waiting for the mempool; try again"}, current);
  }
  line.push_back({current.now() + (whole ? whole_wait : part_wait), std::move(take)});
  if (!is_stepping_) begin_step();
}

void mempool_meter::begin_step() {
  using std::chrono::floor;
  using std::chrono::seconds;
  is_stepping_ = true;
  const auto failed = [this](const std::string& failure, turn& then) {
    is_stepping_ = false;
    for (auto* line : {&awaiting_part_, &awaiting_whole_})
      answer(*line, instant::max(), {.failure = failure}, then);
  };
  if (wants_listing_) {
    store_->look(
        [node = node_](query::reader& source) { return query::unmined_numbers(source, node); },
        [this](const std::vector<query::unmined_number>& numbers, turn& then) {
          gauge_.take_listing(numbers, floor<seconds>(then.now()));
          listed_at_ = then.now();
          wants_listing_ = false;
          finish_step(then);
        },
        failed);
  } else {
    store_->look([numbers = gauge_.next_to_price()](
                     query::reader& source) { return query::prices_of(source, numbers); },
                 [this](const std::vector<query::transaction_price>& prices, turn& then) {
                   gauge_.take_prices(prices, floor<seconds>(then.now()));
                   finish_step(then);
                 },
                 failed);
  }
}

void mempool_meter::finish_step(turn& current) {
  const instant now = current.now();
  is_stepping_ = false;
  latest_.reset();
  // Someone has asked while an old listing was being worked through, and needs a new one.
  if (wants_listing_) return begin_step();
  if (!gauge_.has_work()) {
    answer(awaiting_part_, instant::max(), latest(), current);
    return answer(awaiting_whole_, instant::max(), latest(), current);
  }
  if (!awaiting_part_.empty() && awaiting_part_.front().due <= now)
    answer(awaiting_part_, now, latest(), current);
  answer(awaiting_whole_, now, {.failure = "the mempool is still being measured; try again"},
         current);
  if (now - asked_at_ < interest_time) begin_step();
}

const mempool_meter::reading& mempool_meter::latest() {
  if (!latest_) latest_ = reading{std::make_shared<const mempool_rates>(gauge_.rates())};
  return *latest_;
}

void mempool_meter::answer(std::deque<waiter>& line, instant until, const reading& with,
                           turn& current) {
  for (; !line.empty() && line.front().due <= until; line.pop_front())
    line.front().take(with, current);
}

}  // namespace dovetail

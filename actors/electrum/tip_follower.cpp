#include "actors/electrum/tip_follower.hpp"

#include "actors/serve/node_choice.hpp"
#include "storage/electrum/answers.hpp"

namespace dovetail::electrum {
namespace {

const std::string& tip_method() { return subscribing_method(topic::tip, false).name; }

}  // namespace

void tip_follower::read_again() {
  is_stale_ = std::exchange(is_reading_, true);
  if (is_stale_) return;
  const auto read = [](const serve::read_attempt& attempt) {
    json_text tip;
    if (attempt.chain->state().tip.height >= 0) write_tip(*attempt.chain, tip);
    return reading{attempt.chain->state(), tip.take()};
  };
  auto done = [this, held = std::exchange(held_, {})](reading& found, const serve::read_end& end,
                                                      turn& current) {
    is_reading_ = false;
    // Having no node is a state like any other. After another failure the next tick tries again.
    has_failed_ = end.failure && end.failure->why() != read_failure::cause::unavailable;
    if (has_failed_) {
      held_.insert(held_.begin(), held.begin(), held.end());
      return;
    }
    take(std::move(found), current);
    for (const action& next : held) next(current);
    if (is_stale_ && !is_reading_) read_again();
  };
  desk_.ask(own_reads::tip, read, std::move(done));
}

void tip_follower::take(reading read, turn& current) {
  const bool is_new = read.tip != tip_;
  tip_ = std::move(read.tip);
  if (is_new && !tip_.empty()) {
    for (const client_id client : subscribers_)
      clients_.notify(client, {}, notification(tip_method(), "", tip_));
  }
  // Reads that await a first header need no more than that.
  const bool is_first = state_.tip.height < 0 && read.state.tip.height >= 0;
  state_ = read.state;
  was_caught_up_ |= state_.is_caught_up;
  behind_since_ =
      state_.is_caught_up ? std::nullopt : std::optional{behind_since_.value_or(current.now())};
  judge_patience(current.now());
  if (state_.is_caught_up || is_first || !desk_.terms().may_wait) desk_.release();
  on_read_();
}

void tip_follower::judge_patience(instant now) {
  const bool may_wait = !behind_since_ || ((was_caught_up_ || state_.tip.height < 0) &&
                                           now < *behind_since_ + serve::node_choice::arrival_time);
  if (may_wait == desk_.terms().may_wait) return;
  serving_terms terms = desk_.terms();
  terms.may_wait = may_wait;
  desk_.set_terms(std::move(terms));
  desk_.release();
}

void tip_follower::tick(instant now) {
  judge_patience(now);
  if (has_failed_) read_again();
}

void tip_follower::after_next_reading(action next) {
  held_.push_back(std::move(next));
  read_again();
}

void tip_follower::subscribe(const session& client, const request_ptr& asked, instant now) {
  const auto accept = [this, asked](const std::string& tip, instant time) {
    if (clients_.find(asked->line->client) != nullptr) subscribers_.insert(asked->line->client);
    clients_.answer(*asked, tip, time);
  };
  if (!tip_.empty()) return accept(tip_, now);
  const auto read = [](const serve::read_attempt& attempt) {
    json_text tip;
    write_tip(*attempt.chain, tip);
    return tip.take();
  };
  desk_.ask(
      reads_of(client), read,
      [this, asked, accept](const std::string& tip, const serve::read_end& end, turn& current) {
        if (end.failure) return clients_.refuse(*asked, failure_of(*end.failure), current.now());
        accept(tip_.empty() ? tip : tip_, current.now());
      });
}

}  // namespace dovetail::electrum

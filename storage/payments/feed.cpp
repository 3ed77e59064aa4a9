#include "storage/payments/feed.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

namespace dovetail::payments {
namespace {

/// A store fetches the blocks that it missed from the lowest up. So while it lacks any of them, it
/// lacks one among this many under its tip, and only those need checking.
constexpr block_height recent_blocks = 100;

}  // namespace

feed::feed(request asked, feed_setting setting)
    : asked_{std::move(asked)}, setting_{std::move(setting)} {
  asked_.check();
  // The script that is made of a text takes no more room than that.
  for (const watched_text& each : asked_.watched)
    request_bytes_ += 2 * (sizeof each + each.text.size());
  if (asked_.wallet) request_bytes_ += asked_.wallet->size();
}

feed::batch feed::next(query::reader& source, const query::deadline& end) {
  try {
    return take_step(source, end);
  } catch (const wallet::wallet_error& problem) {
    throw query::bad_question{problem.what()};
  }
}

feed::batch feed::take_step(query::reader& source, const query::deadline& end) {
  const query::reader::snapshot current{source};
  if (!watched_ && !read_addresses(source, end)) return {};
  const node_id before = node().id;
  if (picker_.pick(source, advice_).id != before && is_accepted_) {
    walk_.emplace(cursor{walk_->reached()});
    mempool_may_lag_ = true;
  }
  const stream_network& net = picker_.net();
  step now{{source, node()},
           {source, node().id, net.tag},
           *watched_,
           covers_,
           net.parameters,
           setting_.limits,
           end,
           asked_.spends};
  hindrance_.clear();
  is_level_ = false;
  const state then = advance(now);
  report_tip(now, then);
  is_accepted_ = true;
  return {std::move(now.events), then};
}

bool feed::read_addresses(query::reader& source, const query::deadline& end) {
  if (!picker_.find_network(source, asked_, setting_.networks, end)) return false;
  while (scripts_.size() < asked_.watched.size()) {
    scripts_.push_back(
        script_of(asked_.watched[scripts_.size()], picker_.net().parameters, setting_.networks));
    if (scripts_.size() < asked_.watched.size() && end.passed()) return false;
  }
  asked_.watched = std::vector<watched_text>{};
  const auto before = static_cast<block_height>(asked_.from.value_or(0) - 1);
  begin(asked_.after.value_or(
      cursor{.network = picker_.net().tag,
             .at = {before},
             .ancestors = std::vector<short_hash>(ancestor_heights(before).size())}));
  return true;
}

void feed::begin(const cursor& start) {
  std::optional<wallet::window> window;
  if (std::exchange(asked_.wallet, std::nullopt)) {
    window.emplace(picker_.take_chains(), asked_.reach());
    // A cursor counts a wallet's lone scripts among the listed ones, so that it stays short.
    const auto listed = std::ssize(scripts_);
    for (const wallet::script_chain& chain : window->chains()) {
      if (!chain.is_ranged()) scripts_.push_back(chain.script_at(0));
    }
    std::ranges::rotate(scripts_, scripts_.begin() + listed);
  }
  if (!restored_.empty()) put_restored_first();
  covers_ = joining_.emplace().begin(start, scripts_, window ? &*window : nullptr);
  watched_.emplace(std::move(scripts_), std::move(window));
  walk_.emplace(start);
}

// A cursor's digest tells any number of new scripts from the old, provided that they come last.
void feed::put_restored_first() {
  // One whole list may replace another, each with a wallet's lone scripts.
  constexpr std::size_t both_max = 250'000;
  std::ranges::sort(scripts_, {}, as_text);
  watches_removed_ = !std::ranges::includes(scripts_, restored_, {}, as_text, as_text);
  std::vector<bytes> both = restored_;
  std::ranges::set_difference(scripts_, restored_, std::back_inserter(both), {}, as_text, as_text);
  if (both.size() > both_max) {
    throw query::bad_question{
        fmt::format("at most {} addresses can be caught up, counting those that were taken out: "
                    "put the last list back until that has caught up",
                    both_max)};
  }
  scripts_ = std::move(both);
  restored_ = std::vector<bytes>{};
}

void feed::list(const std::vector<watched_text>& entries) {
  std::vector<bytes> more;
  for (const watched_text& each : entries) {
    bytes script = script_of(each, picker_.net().parameters, setting_.networks);
    if (!watched_.value().lists(script)) more.push_back(std::move(script));
  }
  if (more.empty()) return;
  joining_->list(more);
  watched_->list(std::move(more));
}

std::optional<cursor> feed::position() const {
  if (!has_start_) return {};
  cursor mark = walk_->reached();
  mark.covers = covers_;
  return mark;
}

bool feed::read_chain(step& now) {
  const cursor start = walk_->reached();
  const std::size_t events_before = now.events.size();
  std::vector<std::pair<hash256, bool>> mined;
  const bool is_there = walk_->advance(now, goal(now), [&](const hash256& txid, bool is_whole) {
    mined.emplace_back(txid, is_whole);
  });
  if (joining_->note_uses(now, *watched_)) {
    // What was just read may also pay the scripts that are about to join.
    now.events.resize(events_before);
    walk_.emplace(start);
    return false;
  }
  for (const auto& [txid, is_whole] : mined) mempool_.note_mined(txid, is_whole);
  return is_there;
}

feed::state feed::advance(step& now) {
  if (!find_start(now) || !find_end(now)) return state::waiting;
  has_start_ = true;
  if (std::exchange(rewind_is_due_, false)) rewind(now, walk_->reached().at.height);
  // The check may throw, which would lose a `rewind`.
  if (asked_.spends && !now.events.empty()) return state::working;
  if (asked_.spends && !has_sources(now)) return state::waiting;
  if (joining_->is_due(now, missing_under_cursor(now))) return catch_up_added(now);
  if (!mempool_.drop_replaced(now, walk_->reached(), goal(now)) || !read_chain(now))
    return state::working;
  if (const auto gap = gap_ahead(now)) {
    hindrance_ = fmt::format("blocks {} are not stored", to_string(*gap));
  }

  // The checks below may throw, which would lose this step's events. So those are sent first.
  const bool falls_short = asked_.until && walk_->reached().at < asked_.until->at;
  const bool checks_mempool = has_mempool_ && mempool_may_lag_;
  if ((falls_short || checks_mempool) && !now.events.empty()) return state::working;
  if (falls_short) {
    held_up(fmt::format("block {}, which `until` names, is not reached: {}",
                        asked_.until->at.height,
                        hindrance_.empty() ? "it is not yet stored or confirmed" : hindrance_));
    return state::waiting;
  }
  if (checks_mempool && !can_trust_mempool(now)) return state::waiting;
  mempool_may_lag_ = false;
  const bool has_caught_up = mempool_.advance(now, walk_->reached());
  if (joining_->note_uses(now, *watched_) || !has_caught_up) return state::working;
  is_level_ = true;
  if (asked_.until) cover_list_of(*asked_.until);
  return asked_.follow && !asked_.until ? state::waiting : state::finished;
}

bool feed::held_up(std::string why) {
  if (!asked_.follow) throw unavailable{unavailable::cause::not_yet, why + "; retry later"};
  hindrance_ = std::move(why);
  return false;
}

bool feed::find_start(step& now) {
  const block_height tip = now.chain().tip.height;
  if (tip < 0) return held_up("nothing of the node's chain is stored yet");
  const cursor start = walk_->reached();
  const bool has_block = start.block != hash256{};
  const follow::position lies = now.headers.position_of(start);
  if (lies == follow::position::ahead) {
    return held_up(fmt::format("{} is ahead of this Dovetail, whose chain ends at {}",
                               has_block ? fmt::format("the cursor, at {},", start.at.height)
                                         : fmt::format("height {}", start.at.height + 1),
                               tip));
  }
  if (lies == follow::position::forked) {
    const follow::fork parting = now.headers.fork_of(start);
    for (const query::block_place& stale : parting.stale) {
      const std::int64_t reported =
          stale.height < start.at.height ? place::past_all : start.at.transaction;
      // A coinbase has no rival.
      const query::transaction_range ids{
          stale.first_transaction + 1,
          std::min(stale.first_transaction + reported, stale.last_transaction())};
      if (ids.first <= ids.last && stale.height >= covers_.from) mempool_.note_voided(ids);
    }
    rewind(now, parting.height);
  } else if (!has_block && start.at.height >= 0) {
    walk_.emplace(now.headers.cursor_at(start.at));
  }
  const block_height needed = walk_->reached().at.whole_height() + 1;
  if (now.chain().saved.contains(needed) || needed >= floor(now)) return true;
  throw unavailable{
      unavailable::cause::below_floor,
      fmt::format("block {} is needed, which is below this Dovetail's floor of {}: use one that "
                  "has it{}",
                  needed, floor(now),
                  setting_.scan ? "" : ", or retry if this one is still syncing")};
}

void feed::rewind(step& now, block_height height) {
  walk_.emplace(now.headers.cursor_at({height}));
  covers_.from = std::min(covers_.from, height + 1);
  last_tip_.reset();
  now.report({{"event", "rewind"}, {"height", height}}, now.text_of(walk_->reached()));
}

feed::state feed::catch_up_added(step& now) {
  const auto found = joining_->advance(now, *watched_, walk_->reached().at);
  if (found.lacks && *found.lacks < floor(now)) {
    covers_.from = floor(now);
  } else if (found.lacks && now.events.empty()) {
    held_up(
        fmt::format("block {} is needed for the added addresses, and is not stored", *found.lacks));
    return state::waiting;
  }
  if (!found.is_over) return state::working;
  if (joining_->finish(covers_, *watched_)) mempool_.look_again();
  // Its plan was made for fewer scripts.
  walk_.emplace(cursor{walk_->reached()});
  if (found.paid_at) rewind(now, *found.paid_at - 1);
  return state::working;
}

// The consumer has now been told of both lists, so resuming with both needs no rewind.
void feed::cover_list_of(const cursor& until) {
  const bool is_same_list = until.covers.has_scripts_of(covers_);
  const bool is_same_wallet =
      until.covers.has_chains_of(covers_) && covers_.has_chains_of(until.covers);
  if (walk_->reached().at != until.at || (is_same_list && is_same_wallet)) return;
  const coverage own = std::exchange(covers_, until.covers);
  if (!covers_.is_known()) return;
  if (!is_same_list) covers_.add(own);
  covers_.add_chains(own);
}

bool feed::find_end(step& now) {
  if (!asked_.until) return true;
  const follow::position lies = now.headers.position_of(*asked_.until);
  if (lies == follow::position::forked) {
    throw unavailable{unavailable::cause::stale_end,
                      "`until` names a block that is not on the node's chain: resume after that "
                      "cursor first, and use a newer one"};
  }
  return lies == follow::position::on_chain ||
         held_up(fmt::format("`until`, at {}, is ahead of this Dovetail, whose chain ends at {}",
                             asked_.until->at.height, now.chain().tip.height));
}

block_height feed::floor(step& now) const {
  const node_progress& chain = now.chain();
  if (setting_.scan) return setting_.scan->floor_under(chain.tip.height);
  return chain.saved.empty() ? 0 : chain.saved.ranges().front().first;
}

// A block under the cursor that this store has yet to save may have mined what its mempool still
// holds. The consumer would be told of a payment that it has, as if it were a new one.
bool feed::can_trust_mempool(step& now) {
  const height_set& saved = now.chain().saved;
  const block_height top = walk_->reached().at.height;
  const block_height lowest = saved.empty() ? top : saved.ranges().front().first;
  const height_set missing = saved.missing_from({std::max({lowest, top - recent_blocks, 0}), top});
  return missing.empty() ||
         held_up(fmt::format("the cursor is ahead of this Dovetail, which lacks blocks {}",
                             to_string(missing)));
}

height_set feed::missing_under_cursor(step& now) const {
  return now.chain().saved.missing_from({floor(now), walk_->reached().at.whole_height()});
}

// An input names no script, so a spend shows only if the output that it spends is stored.
bool feed::has_sources(step& now) {
  const height_set missing = missing_under_cursor(now);
  return missing.empty() ||
         held_up(fmt::format("spends need blocks {}, which are not stored", to_string(missing)));
}

block_height feed::confirmed_height(step& now) const {
  const auto depth = static_cast<block_height>(std::max<std::int64_t>(asked_.confirmations - 1, 0));
  return std::max(now.chain().tip.height - depth, -1);
}

place feed::goal(step& now) const {
  const place& at = walk_->reached().at;
  const auto saved = now.chain().saved.range_of(at.whole_height() + 1);
  if (!saved) return at;
  const place top{std::min(saved->last, confirmed_height(now))};
  return asked_.until ? std::min(top, asked_.until->at) : top;
}

/// Missing blocks above the cursor, but not the newest, which are merely on their way.
std::optional<height_range> feed::gap_ahead(step& now) const {
  const block_height next = walk_->reached().at.whole_height() + 1;
  if (next > confirmed_height(now)) return {};
  const auto& ranges = now.chain().saved.ranges();
  const auto above = std::ranges::lower_bound(ranges, next, {}, &height_range::last);
  if (above == ranges.end() || above->first <= next) return {};
  return height_range{next, above->first - 1};
}

void feed::report_tip(step& now, state then) {
  const node_standing& standing = node().standing;
  const node_word word{node().id, standing.behind,
                       standing.out_of_touch || !standing.followed ||
                           std::ranges::count(advice_.down, node().name) > 0};
  // The first `tip` does not go ahead of a catch-up merely because the node is in trouble.
  const bool is_news =
      last_word_ ? word != *last_word_ : then == state::waiting && word != node_word{word.node};
  const cursor& reached = walk_->reached();
  // A cursor that came with fewer confirmations stays where it is, or payments would come twice.
  block_height height = reached.at.whole_height();
  if (asked_.confirmations > 1) height = std::min(height, confirmed_height(now));
  const bool has_moved = is_level_ && last_tip_ != std::pair{height, reached};
  if (!has_moved && !(asked_.follow && (tip_is_due_ || is_news))) return;
  tip_is_due_ = false;
  last_word_ = word;
  last_tip_ = is_level_ ? std::optional{std::pair{height, reached}} : std::nullopt;
  // While the cursor is ahead, the node's blocks are not known to be those that were reported.
  const bool is_on_chain = reached.at.height <= now.chain().tip.height;
  const auto hash = is_on_chain ? now.headers.hash_at(height) : std::nullopt;
  const std::string why = is_level_ || !hindrance_.empty() ? hindrance_ : "it is catching up";
  now.report({{"event", "tip"},
              {"height", height},
              {"hash", hash ? json(hash->hex()) : json()},
              {"node", node().name},
              {"node_height", now.chain().tip.height},
              {"behind", word.behind},
              {"out_of_touch", word.out_of_touch},
              {"held_up", why.empty() ? json() : json(why)},
              {"watched_from", covers_.from}},
             now.text_of(reached));
}

std::size_t feed::size_bytes() const {
  if (!watched_) return request_bytes_;
  return watched_->size_bytes() + walk_->size_bytes() + mempool_.size_bytes() +
         joining_->size_bytes();
}

}  // namespace dovetail::payments

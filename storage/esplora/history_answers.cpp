// Histories run newest first: the mempool by arrival, and then the chain. A client takes what it
// does not see as gone, so a page is short only at the end, and one that cannot follow on from the
// page before is an error.

#include <deque>

#include "storage/esplora/transaction_writer.hpp"
#include "storage/follow/position.hpp"
#include "storage/follow/served_script.hpp"

namespace dovetail::esplora {
namespace {

constexpr query::position top_of_chain{query::position::mempool - 1, 0};

refusal lost_place(const hash256& txid, std::string_view why) {
  return {422, fmt::format("after_txid not found: {} {}; start again from the first page",
                           txid.hex(), why)};
}

/// Where the page before ended.
query::position position_after(answer& to) {
  const hash256& txid = *to.asked.after;
  const auto copy = to.chain.view().find(txid);
  if (!copy) throw lost_place(txid, "is in neither the chain nor the mempool");
  if (const auto& last = to.asked.last_page) {
    if (!follow::is_on_chain(to.chain.source(), to.chain.terms().node, last->anchor))
      throw lost_place(txid, "ended a page that a reorganisation has since changed");
    if (last->splits_mempool && copy->mined())
      throw lost_place(txid, "has been mined since it ended a page");
  }
  return to.chain.view().position_of(*copy).value();
}

/// The entries of the question's scripts, with each transaction once.
class merged_history {
public:
  /// It starts after the question's txid, or else at `start`, or else at the newest.
  merged_history(answer& to, std::optional<query::position> start) : to_{to} {
    to.chain.need_history();
    if (to.asked.after) start = position_after(to);
    for (const hash256& hash : to.asked.scripts) {
      const served_script& script = scripts_.emplace_back(to.chain, hash);
      if (script.is_data()) continue;
      auto& cursor = cursors_.emplace_back(script.account(), query::direction::backwards, start);
      heads_.push_back(cursor.next());
    }
    advance();
    if (!to.asked.after) return;
    if (!next_ || next_->txid != *to.asked.after)
      throw lost_place(*to.asked.after, "is not in this history");
    advance();
  }

  bool has_more() const { return next_.has_value(); }
  bool is_at_unmined() const { return next_ && !next_->at.mined(); }

  query::history_entry take() {
    last_ = next_;
    advance();
    return last_.value();
  }

  /// Notes where the page ends.
  void end_page(transaction_writer& writer) {
    constexpr block_height deep = 100;
    if (!last_) return;
    const block_ref& tip = to_.chain.state().tip;
    const block_height height = last_->at.height;
    const block_ref anchor =
        last_->at.mined() ? block_ref{height, writer.block_at(height).hash} : tip;
    to_.end = page_end{last_->txid, anchor, is_at_unmined(), tip.height - anchor.height >= deep};
  }

private:
  void advance() {
    next_.reset();
    for (const query::history_entry* head : heads_) {
      if (head != nullptr && head->at.height > 0 && (!next_ || next_->at < head->at))
        next_ = query::history_entry{head->txid, head->at};
    }
    for (std::size_t each = 0; next_ && each < heads_.size(); ++each) {
      if (heads_[each] == nullptr || heads_[each]->at != next_->at) continue;
      next_->received.value += heads_[each]->received.value;
      next_->sent.value += heads_[each]->sent.value;
      heads_[each] = cursors_[each].next();
    }
  }

  answer& to_;
  // Cursors point into the scripts, and heads into the cursors.
  std::deque<served_script> scripts_;
  std::deque<query::account::history_cursor> cursors_;
  std::vector<const query::history_entry*> heads_;
  std::optional<query::history_entry> next_;
  std::optional<query::history_entry> last_;
};

struct page_shape {
  std::optional<query::position> start;
  std::size_t in_all = SIZE_MAX;
  std::size_t mined = SIZE_MAX;
  /// It ends early, within the mempool, once it has grown long.
  bool may_split_mempool = false;
};

/// Blockstream's page has 50 unmined transactions and then 25 mined ones, and no way to reach the
/// other unmined ones. This has them all unless they are very many, and the next page goes on.
constexpr page_shape usual_page{.mined = limits::page, .may_split_mempool = true};

void write_page(answer& to, const page_shape& shape) {
  merged_history history{to, shape.start};
  transaction_writer writer{to};
  to.out << "[";
  for (std::size_t all = 0, mined = 0; history.has_more() && all < shape.in_all; ++all) {
    const bool is_long = all >= limits::long_page ||
                         (all >= limits::mixed_page && to.out.size() >= limits::long_page_bytes);
    if (history.is_at_unmined() ? shape.may_split_mempool && is_long : mined++ == shape.mined)
      break;
    const query::position at = history.take().at;
    to.out.next_item();
    writer.write(writer.load(at), at);
  }
  to.out << "]";
  history.end_page(writer);
}

/// A shorter page than was asked for would pass for the last.
std::size_t count_asked(const question& asked, std::size_t otherwise) {
  if (asked.count.value_or(0) > limits::long_page)
    throw refusal{400, fmt::format("max_txs may be {} at most", limits::long_page)};
  return asked.count.value_or(otherwise);
}

}  // namespace

void write_history(answer& to) {
  to.asked.count || to.asked.after ? write_merged_history(to) : write_page(to, usual_page);
}

void write_merged_history(answer& to) {
  write_page(to, {.in_all = count_asked(to.asked, limits::mixed_page)});
}

void write_mined_history(answer& to) {
  page_shape shape = to.asked.count ? page_shape{.in_all = count_asked(to.asked, 0)} : usual_page;
  shape.start = top_of_chain;
  write_page(to, shape);
}

void write_unmined_history(answer& to) {
  write_page(to, {.in_all = count_asked(to.asked, SIZE_MAX), .mined = 0});
}

void write_summary(answer& to) {
  merged_history history{to, top_of_chain};
  transaction_writer writer{to};
  while (history.is_at_unmined()) history.take();
  to.out << "[";
  for (std::size_t left = count_asked(to.asked, limits::long_page); left > 0 && history.has_more();
       --left) {
    const query::history_entry entry = history.take();
    to.out.next_item() << R"({"txid":)" << entry.txid << R"(,"height":)" << entry.at.height;
    write_sum("value", {entry.received.value - entry.sent.value}, to.out);
    to.out << R"(,"time":)" << writer.block_at(entry.at.height).header.timestamp
           << R"(,"tx_position":)" << entry.at.index << "}";
  }
  to.out << "]";
  history.end_page(writer);
}

}  // namespace dovetail::esplora

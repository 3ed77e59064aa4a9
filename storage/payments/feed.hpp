#pragma once

#include "config/settings.hpp"
#include "storage/payments/joining.hpp"
#include "storage/payments/mempool_watch.hpp"
#include "storage/payments/node_picker.hpp"

namespace dovetail::payments {

/// A followed stream that has sent nothing for this long repeats its `tip`. The second to spare
/// keeps the promise of 30 s.
inline constexpr std::chrono::seconds quiet_time_max{29};

/// A sound request that this store cannot serve. The text says what to do.
class unavailable : public std::runtime_error {
public:
  enum class cause {
    /// It may in a moment.
    not_yet,
    below_floor,
    /// The cursor to stop at is on another branch.
    stale_end,
  };

  unavailable(cause why, const std::string& text) : std::runtime_error{text}, why_{why} {}
  cause why() const { return why_; }

private:
  cause why_;
};

struct feed_setting {
  /// For the addresses of a network that the store does not describe, and to name a stray one's.
  std::vector<network> networks;
  /// What the running process fetches. Without it, the floor is the lowest saved block.
  std::optional<config::scan_settings> scan;
  feed_limits limits;
};

/// The events that answer one request, a step at a time. Each step reads one snapshot, which may be
/// another connection's, and nothing is held in between.
///
/// 1. A mined payment comes once, in chain order, and never from beyond a gap.
/// 2. A cursor on a branch that the node does not have is first moved down by a `rewind`.
/// 3. A cursor that is merely ahead waits if the request follows, and is refused if not.
/// 4. Scripts that were added since the cursor was made, or that join a wallet's window, are looked
///    up under it, and a `rewind` goes to below their first payment. Blocks that make the window
///    grow are read again with the larger one before anything in them is reported.
/// 5. Unconfirmed payments come once the chain is reported, and before the first `tip` that is not
///    held up. A request with `confirmations` or `until` has none.
/// 6. An unconfirmed payment ends by coming again as mined, or by `dropped`, which comes before
///    its rival does.
/// 7. A stream that follows repeats `tip` when its node, or that node's standing, changes.
class feed {
public:
  /// Throws `query::bad_question`.
  feed(request asked, feed_setting setting);

  /// It holds from the next step on. A node that the request names is never left for another.
  void advise(node_advice advice) { advice_ = std::move(advice); }
  /// If the request follows, the next step that reads the chain ends with a `tip`.
  void repeat_tip() { tip_is_due_ = true; }
  /// Its first event voids all that lies above its start.
  void begin_with_rewind() { rewind_is_due_ = true; }
  /// Adds those that are not listed yet, once the request is accepted. If it throws
  /// `query::bad_question`, nothing has changed.
  void list(const std::vector<watched_text>& entries);

  // For a consumer that keeps its unconfirmed payments when the stream begins again.

  /// Before the first step. Those payments do not come again, and are dropped if they have gone.
  void restore(const storage::unconfirmed_states& told) { mempool_.restore(told); }
  storage::unconfirmed_states take_changes() { return mempool_.take_changes(); }
  /// Before the first step: the scripts that `listed` gave when the cursor was made. They are
  /// watched besides the request's, so each added one is found however the list was edited.
  void restore_list(std::vector<bytes> covered) { restored_ = std::move(covered); }
  /// Whether the request lacks any of those.
  bool watches_removed() const { return watches_removed_; }
  /// Sorted, once the request is accepted. Cursors cover the added ones after their look-up.
  const std::vector<bytes>& listed() const { return watched_.value().listed(); }
  /// Where to resume after the last step's events. Nothing until the start has been found.
  std::optional<cursor> position() const;

  enum class state {
    /// The next step is due at once.
    working,
    /// It has nothing to do before the next commit.
    waiting,
    finished,
  };
  struct batch {
    std::vector<json> events;
    state then = state::working;
  };
  /// Works until about `end`, and always a little. Throws `query::bad_question`,
  /// `query::not_found`, `unavailable` and `storage::error`, after which the feed is of no use.
  batch next(query::reader& source, const query::deadline& end);

  /// Whether the request has passed every check that can be made at the start.
  bool is_accepted() const { return is_accepted_; }
  /// Why it cannot go on for now, if that is for another reason than being at the tip.
  const std::string& hindrance() const { return hindrance_; }
  /// The one that the last step read, once the request is accepted.
  const query::stored_node& node() const { return picker_.node(); }
  /// The memory that it holds between steps.
  std::size_t size_bytes() const;

private:
  /// What a `tip` says of the node.
  struct node_word {
    node_id node = 0;
    bool behind = false;
    bool out_of_touch = false;
    friend bool operator==(const node_word&, const node_word&) = default;
  };

  bool read_addresses(query::reader& source, const query::deadline& end);
  void begin(const cursor& start);
  void put_restored_first();
  batch take_step(query::reader& source, const query::deadline& end);

  /// Sets `is_level_` if all that the snapshot allows has been reported.
  state advance(step& now);
  /// Each returns false if the store has to catch up first.
  bool find_start(step& now);
  bool find_end(step& now);
  bool can_trust_mempool(step& now);
  bool has_sources(step& now);
  bool held_up(std::string why);
  state catch_up_added(step& now);
  /// Returns whether it got to its goal.
  bool read_chain(step& now);
  void rewind(step& now, block_height height);
  void cover_list_of(const cursor& until);

  block_height floor(step& now) const;
  height_set missing_under_cursor(step& now) const;
  block_height confirmed_height(step& now) const;
  place goal(step& now) const;
  std::optional<height_range> gap_ahead(step& now) const;
  void report_tip(step& now, state then);

  request asked_;
  feed_setting setting_;
  node_advice advice_;
  node_picker picker_;
  std::vector<bytes> scripts_;
  std::vector<bytes> restored_;
  bool watches_removed_ = false;
  std::size_t request_bytes_ = 0;
  std::optional<watch_list> watched_;
  /// What the cursors say. It stays the old list until the added scripts have been looked up.
  coverage covers_;
  std::optional<joining> joining_;

  bool is_accepted_ = false;
  bool has_start_ = false;
  bool rewind_is_due_ = false;
  bool is_level_ = false;
  std::string hindrance_;
  std::optional<chain_walk> walk_;
  /// The blocks under the cursor were read elsewhere, and this node may not have them yet.
  bool mempool_may_lag_ = asked_.after.has_value();
  bool has_mempool_ = asked_.confirmations == 0 && !asked_.until;
  mempool_watch mempool_{has_mempool_};

  bool tip_is_due_ = false;
  /// The height and cursor of the last `tip`, unless it was held up or a rewind has followed it.
  std::optional<std::pair<block_height, cursor>> last_tip_;
  std::optional<node_word> last_word_;
};

}  // namespace dovetail::payments

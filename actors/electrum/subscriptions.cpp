#include "actors/electrum/subscriptions.hpp"

#include "messages/electrum/replies.hpp"

namespace dovetail::electrum {
namespace {

/// Enough to keep the threads busy, and few enough that a payment does not wait behind a sweep.
constexpr std::size_t refreshing_max = 512;
/// Of commits whose spends wait to be looked up, which stay in memory until then. One commit alone
/// may be larger.
constexpr std::size_t searched_bytes_max = 128'000'000;
constexpr auto search_step = 20ms;

/// Whoever subscribes to the same subject meanwhile waits for a client's first readings too, so
/// those take their turns apart from its other reads, which may be slow.
serve::read_owner first_reads_of(client_id client, serve::address_id address) {
  return {address, client.value | std::uint64_t{1} << 62};
}

std::size_t bytes_in(const msg::commit_summary& summary, const msg::node_changes& changes) {
  std::size_t bytes = 0;
  for (const auto& block : summary.blocks) bytes += block.raw.value->size();
  for (const auto& event : changes.mempool) bytes += event.raw.value ? event.raw.value->size() : 0;
  return bytes;
}

}  // namespace

struct subscriptions::reading {
  void operator()(const serve::read_attempt& attempt) {
    state = attempt.chain->state();
    seen = observe(*attempt.chain, what, seen.memo);
  }

  subject what;
  observation seen;
  chain_state state;
};

struct subscriptions::spend_search {
  void operator()(const serve::read_attempt& attempt) {
    scripts.advance(attempt.chain->sources(), attempt.limit.within(search_step));
  }

  spent_scripts scripts;
  std::size_t bytes = 0;
};

subscriptions::subscriptions(serve::desk& desk, client_list& clients)
    : desk_{desk}, clients_{clients}, tip_{desk, clients, [this] { sweep_if_due(false); }} {}

bool subscriptions::can_read(topic about) const {
  const serving_terms& terms = desk_.terms();
  return about != topic::script || tip_.state().is_conclusive() || terms.allow_partial ||
         (terms.may_wait && !tip_.state().is_caught_up);
}

void subscriptions::subscribe(session& client, const request_ptr& asked, instant now) {
  const subject what{asked->method->topic, asked->hash};
  if (what.topic == topic::tip) return tip_.subscribe(client, asked, now);
  clients_.check_room_to_subscribe(client);
  if (table_.subscribe(client.id, what, asked->address)) clients_.count_subscriptions(client, 1);
  const watch& found = *table_.find(what);
  if (!found.last.value.empty() && !found.is_stale && !found.is_being_read && can_read(what.topic))
    return clients_.answer(*asked, found.last.value, now);
  unanswered_.emplace(what, asked);
  if (found.is_being_read) return;
  read(what,
       {first_reads_of(client.id, client.address), serve::read_lane::requests, limits::read_time});
}

bool subscriptions::unsubscribe(session& client, const subject& what) {
  if (what.topic == topic::tip) return tip_.unsubscribe(client.id);
  const auto ended = static_cast<std::ptrdiff_t>(table_.unsubscribe(client.id, what));
  clients_.count_subscriptions(client, -ended);
  return ended > 0;
}

void subscriptions::forget(client_id client, serve::address_id address, turn& current) {
  tip_.unsubscribe(client);
  table_.forget(client);
  desk_.withdraw(first_reads_of(client, address), current);
}

const watch* subscriptions::watch_of(client_id client, const hash256& script) {
  const watch* found = table_.find({topic::script, script});
  const bool is_subscribed =
      found != nullptr && std::ranges::count(found->subscribers, client, &subscriber::client) > 0;
  return is_subscribed ? found : nullptr;
}

void subscriptions::history_sent(client_id client, const hash256& script,
                                 const std::string& status) {
  const subject what{topic::script, script};
  watch* found = table_.find(what);
  if (found == nullptr || found->last.value == status) return;
  for (subscriber& each : found->subscribers) each.is_owed |= each.client == client;
  table_.touch(what);
}

void subscriptions::notify(const subscriber& to, const subject& what, const std::string& value) {
  json_text key;
  to.address ? key << json_string{*to.address} : key << what.hash;
  const std::string& name = subscribing_method(what.topic, to.address != nullptr).name;
  clients_.notify(to.client, what.hash, notification(name, key.take(), value));
}

void subscriptions::read(const subject& what, const serve::read_order& order) {
  const bool is_refresh = order.lane == serve::read_lane::subscriptions;
  refreshing_ += is_refresh ? 1 : 0;
  const auto done = [this, is_refresh](reading& read, const serve::read_end& end, turn& current) {
    refreshing_ -= is_refresh ? 1 : 0;
    if (end.failure) return fail(read, *end.failure, is_refresh, current.now());
    wants_sweep_when_conclusive_ |= !read.state.is_conclusive();
    if (read.state == tip_.state()) return take(read.what, std::move(read.seen), current.now());
    tip_.after_next_reading([this, read](turn& later) { take(read.what, read.seen, later.now()); });
  };
  desk_.submit(order, reading{what, {.memo = table_.begin_reading(what)}}, done);
}

void subscriptions::take(const subject& what, observation seen, instant now) {
  const std::string value = seen.value;
  std::vector<request_ptr> waiting;
  const auto [first, last] = unanswered_.equal_range(what);
  for (auto each = first; each != last; ++each) waiting.push_back(std::move(each->second));
  unanswered_.erase(first, last);

  watch& found = *table_.find(what);
  const bool has_changed = !found.last.value.empty() && found.last.value != value;
  // These are about to have the value as their answer.
  std::set<std::pair<client_id, std::string_view>> answered;
  for (const request_ptr& asked : waiting) answered.emplace(asked->line->client, asked->address);
  for (subscriber& each : found.subscribers) {
    const bool is_due = std::exchange(each.is_owed, false) || has_changed;
    const std::string_view address = each.address ? std::string_view{*each.address} : "";
    if (is_due && !answered.contains({each.client, address})) notify(each, what, value);
  }
  table_.end_reading(what, std::move(seen));
  for (const request_ptr& asked : waiting) clients_.answer(*asked, value, now);
}

void subscriptions::fail(const reading& tried, const read_failure& why, bool is_refresh,
                         instant now) {
  const subject& what = tried.what;
  const auto& subscribers = table_.find(what)->subscribers;
  if (why.why() != read_failure::cause::withdrawn || subscribers.empty()) {
    for (auto each = unanswered_.find(what); each != unanswered_.end();
         each = unanswered_.find(what)) {
      const request_ptr asked = std::move(unanswered_.extract(each).mapped());
      if (session* client = clients_.find(asked->line->client)) unsubscribe(*client, what);
      clients_.refuse(*asked, failure_of(why), now);
    }
  }
  if (why.why() == read_failure::cause::unavailable) {
    wants_sweep_when_conclusive_ |= !subscribers.empty();
    if (tried.state != tip_.state()) tip_.read_again();
  } else if (is_refresh) {
    for (const subscriber& each : subscribers)
      clients_.disconnect(each.client, failure_of(why).what());
  } else {
    // The reading was one client's, and the others have a right to one of their own.
    table_.touch(what);
  }
  table_.end_reading(what, {});
}

void subscriptions::refresh() {
  while (refreshing_ < refreshing_max) {
    const auto what = table_.next_stale();
    if (!what) break;
    if (can_read(what->topic) || unanswered_.contains(*what)) {
      read(*what, own_reads::watches);
      continue;
    }
    wants_sweep_when_conclusive_ = true;
    table_.begin_reading(*what);
    table_.end_reading(*what, {});
  }
}

void subscriptions::store_changed(const msg::store_changed& news) {
  const msg::commit_summary& summary = *news.summary.value;
  const node_id node = desk_.terms().node;
  const auto changes = std::ranges::find(summary.nodes, node, &msg::node_changes::node);
  // A summary that names no node follows a restart, when nobody knows what was missed.
  if (summary.much_changed && (summary.nodes.empty() || changes != summary.nodes.end()))
    return lose_track();
  // A partial history shows a spend only while its source is stored, which may be for another node.
  const auto moves_other_blocks = [&](const msg::node_changes& each) {
    return each.node != node && (!each.linked.empty() || !each.pruned.empty());
  };
  if (desk_.terms().allow_partial && !tip_.state().is_whole)
    wants_sweep_ |= std::ranges::any_of(summary.nodes, moves_other_blocks);
  if (changes == summary.nodes.end()) return;
  const bool has_new_blocks =
      !changes->linked.empty() || !changes->unlinked.empty() || !changes->pruned.empty();
  if (has_new_blocks || changes->headers_changed || changes->condition_changed) tip_.read_again();
  if (table_.size() == 0 || (!has_new_blocks && changes->mempool.empty())) return;

  table_.touch(news.effect.value->keys);
  has_new_blocks ? table_.chain_changed() : table_.mempool_changed();
  const std::size_t bytes = bytes_in(summary, *changes);
  if (searched_bytes_ > 0 && searched_bytes_ + bytes > searched_bytes_max) return lose_track();
  searched_bytes_ += bytes;
  find_spends({{news.summary.value, node}, bytes});
}

void subscriptions::find_spends(spend_search search) {
  const auto done = [this](spend_search& back, const serve::read_end& end, turn& /*current*/) {
    table_.touch(back.scripts.take_keys());
    if (!end.failure && !back.scripts.is_done()) return find_spends(std::move(back));
    searched_bytes_ -= back.bytes;
    if (end.failure) lose_track();
  };
  desk_.submit(own_reads::spends, std::move(search), done);
}

void subscriptions::lose_track() {
  wants_sweep_ = true;
  tip_.read_again();
}

void subscriptions::tick(instant now) {
  tip_.tick(now);
  sweep_if_due(!desk_.terms().may_wait);
}

// Every commit of a sync asks for a sweep, so while that lasts there is at most one for each tick.
void subscriptions::sweep_if_due(bool even_if_behind) {
  if (tip_.state().is_conclusive())
    wants_sweep_ |= std::exchange(wants_sweep_when_conclusive_, false);
  if (!tip_.state().is_caught_up && !even_if_behind) return;
  if (std::exchange(wants_sweep_, false)) table_.sweep();
}

}  // namespace dovetail::electrum

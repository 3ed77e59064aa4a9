#include "actors/mempool_tracker/mempool_tracker.hpp"

#include "actors/node_connection/hints.hpp"
#include "actors/shell/setting.hpp"

namespace dovetail {

void mempool_tracker::receive(const message& body, turn& current) {
  dispatch(*this, body, current);
  for (auto& [node, mempool] : pools_) pursue(node, mempool, current);
}

mempool_tracker::pool* mempool_tracker::find(node_id node) {
  const auto found = pools_.find(node);
  return found == pools_.end() ? nullptr : &found->second;
}

void mempool_tracker::handle(const msg::start& started, turn& current) {
  next_request_ = request_id::first(started.incarnation);
  next_report_ = current.now() + 1s;
  current.after(*this, 1s, msg::tick{});
}

void mempool_tracker::handle(const msg::tick& /*tick*/, turn& current) {
  // Other ticks only wake `pursue`.
  if (current.now() < next_report_) return;
  next_report_ = current.now() + 1s;
  for (auto& [node, mempool] : pools_) {
    if (std::exchange(mempool.reported, mempool.stored) == mempool.stored) continue;
    current.send(to::monitor, msg::mempool_report{node, mempool.stored});
  }
  current.after(*this, 1s, msg::tick{});
}

void mempool_tracker::handle(const msg::actor_restarted& restarted, turn& current) {
  for (auto& [node, mempool] : pools_) {
    mempool.reported = -1;
    if (restarted.who.kind != actor_kind::store_writer) continue;
    mempool = {mempool.name, mempool.session, mempool.branch, mempool.listing_session};
    current.send(to::store_writer, msg::load_mempool{node});
  }
}

void mempool_tracker::forget_connection(pool& mempool) {
  std::erase_if(mempool.seen, [](const auto& entry) { return !entry.second.stored; });
  mempool.wanted.clear();
  mempool.queries.clear();
  forget_second_connection(mempool);
}

void mempool_tracker::forget_second_connection(pool& mempool) {
  auto unfetched = std::exchange(mempool.wanted_on_second, {});
  std::erase_if(mempool.queries, [&](const auto& entry) {
    if (entry.second.session == mempool.session) return false;
    unfetched.insert(unfetched.end(), entry.second.txids.begin(), entry.second.txids.end());
    return true;
  });
  for (const hash256& txid : unfetched) {
    const auto known = mempool.seen.find(txid);
    if (known != mempool.seen.end() && !known->second.stored) mempool.seen.erase(known);
  }
  mempool.listings.clear();
  mempool.listed.clear();
}

void mempool_tracker::handle(const msg::chain_view& view, turn& current) {
  std::erase_if(pools_, [&](const auto& entry) {
    return std::ranges::find(view.nodes, entry.first, &msg::tracked_node::node) == view.nodes.end();
  });
  for (const auto& node : view.nodes) {
    const auto [at, is_new] = pools_.try_emplace(node.node);
    pool& mempool = at->second;
    if (is_new) current.send(to::store_writer, msg::load_mempool{node.node});
    const bool connected = node.state == link_state::headers || node.state == link_state::ready;
    const session_id session = connected ? node.link.session : session_id{};
    if (session != mempool.session && mempool.session) forget_connection(mempool);
    const session_id listing_session = connected ? node.link.listing_session : session_id{};
    const bool listing_moved = listing_session != mempool.listing_session;
    if (listing_moved && mempool.listing_session) forget_second_connection(mempool);
    if (listing_moved || node.branch != mempool.branch) {
      mempool.next_listing = current.now();
    }
    mempool.name = node.name;
    mempool.session = session;
    mempool.branch = node.branch;
    mempool.listing_session = listing_session;
  }
}

void mempool_tracker::handle(const msg::mempool_loaded& loaded, turn& /*current*/) {
  pool* mempool = find(loaded.node);
  if (mempool == nullptr || std::exchange(mempool->loaded, true)) return;
  mempool->seen.reserve(loaded.txids.size());
  for (const hash256& txid : loaded.txids) {
    mempool->seen.try_emplace(txid, sighting{instant::min()}).first->second.stored = true;
  }
  mempool->stored = std::ssize(loaded.txids);
}

void mempool_tracker::handle(const msg::transactions_announced& announced, turn& current) {
  pool* mempool = find(announced.node);
  if (mempool == nullptr) return;
  for (const hash256& txid : announced.txids) {
    if (const auto known = mempool->seen.find(txid); known != mempool->seen.end()) {
      known->second.announced = current.now();
    } else if (mempool->seen.size() < transactions_max) {
      mempool->seen[txid] = {current.now()};
      (announced.on_second_connection ? mempool->wanted_on_second : mempool->wanted)
          .push_back(txid);
    } else if (!std::exchange(mempool->overflow_logged, true)) {
      current.warn("{}: announces more than {} transactions; the rest are passed over",
                   mempool->name, transactions_max);
    }
  }
}

void mempool_tracker::send_query(node_id node, pool& mempool, query question, turn& current) {
  const request_id request = next_request_.take();
  current.send(
      to::connection(node),
      msg::query_mempool{question.session, request, question.opens.has_value(), question.txids});
  mempool.queries[request] = std::move(question);
}

bool mempool_tracker::fetch_due(pool& mempool, std::size_t wanted, turn& current) const {
  if (current.now() >= mempool.next_fetch || wanted >= query_transactions) {
    mempool.next_fetch = current.now() + fetch_interval;
    mempool.fetch_alarm_set = false;
    return true;
  }
  if (!std::exchange(mempool.fetch_alarm_set, true)) {
    current.after(*this, mempool.next_fetch - current.now(), msg::tick{});
  }
  return false;
}

void mempool_tracker::handle(const msg::transaction_held& held, turn& /*current*/) {
  pool* mempool = find(held.node);
  if (mempool != nullptr && mempool->held.size() < query_transactions)
    mempool->held.push_back(held.transaction);
}

void mempool_tracker::handle(const msg::proof_received& proof, turn& /*current*/) {
  pool* mempool = find(proof.node);
  if (mempool != nullptr && mempool->double_spends.size() < double_spends_max)
    mempool->double_spends.push_back(proof.raw);
}

void mempool_tracker::handle(const msg::transactions_requested& requested, turn& /*current*/) {
  pool* mempool = find(requested.node);
  if (mempool == nullptr) return;
  for (const hash256& txid : requested.txids) {
    const auto known = mempool->seen.find(txid);
    if (known == mempool->seen.end() || !known->second.stored) continue;
    if (known->second.offered > known->second.announced) evict(*mempool, txid);
  }
}

void mempool_tracker::evict(pool& mempool, const hash256& txid) {
  mempool.seen.erase(txid);
  --mempool.stored;
  mempool.evicted.push_back(txid);
}

void mempool_tracker::write_unqueried(node_id node, pool& mempool, turn& current) {
  // One that has come back since it was evicted stays.
  std::erase_if(mempool.evicted, [&](const hash256& txid) {
    const auto known = mempool.seen.find(txid);
    return known != mempool.seen.end() && known->second.stored;
  });
  if (!mempool.evicted.empty()) {
    ++mempool.writes;
    current.send(to::store_writer,
                 msg::write_mempool{{.node = node, .evicted = std::exchange(mempool.evicted, {})}});
  }
  mempool_change change{.node = node, .proofs = std::exchange(mempool.double_spends, {})};
  for (auto& transaction : std::exchange(mempool.held, {})) {
    sighting& seen =
        mempool.seen.try_emplace(transaction.txid, sighting{current.now()}).first->second;
    seen.announced = current.now();
    if (std::exchange(seen.stored, true)) continue;
    ++mempool.stored;
    change.added.push_back(std::move(transaction));
  }
  if (change.added.empty() && change.proofs.empty()) return;
  ++mempool.writes;
  current.send(to::store_writer, msg::write_mempool{std::move(change)});
}

void mempool_tracker::pursue(node_id node, pool& mempool, turn& current) {
  if (mempool.loaded && mempool.writes < batches_max) write_unqueried(node, mempool, current);
  if (!mempool.loaded || !mempool.session) return;
  const session_id lister = mempool.listing_session;
  if (lister && current.now() >= mempool.next_listing && mempool.has_room()) {
    mempool.next_listing = current.now() + reconcile_;
    send_query(node, mempool, {.session = lister, .opens = current.now()}, current);
  }
  if (!mempool.listings.empty() && current.now() >= mempool.listings.front().over &&
      mempool.has_room()) {
    send_query(node, mempool, {.session = lister, .closes = mempool.listings.front().asked},
               current);
    mempool.listings.pop_front();
  }
  if (lister) fetch(node, mempool, lister, mempool.wanted_on_second, current);
  fetch(node, mempool, mempool.session, mempool.wanted, current);
}

void mempool_tracker::fetch(node_id node, pool& mempool, session_id session,
                            std::deque<hash256>& wanted, turn& current) {
  while (!wanted.empty() && mempool.has_room() && fetch_due(mempool, wanted.size(), current)) {
    query question{session};
    for (; !wanted.empty() && question.txids.size() < query_transactions; wanted.pop_front()) {
      const auto known = mempool.seen.find(wanted.front());
      if (known != mempool.seen.end() && !known->second.stored)
        question.txids.push_back(known->first);
    }
    if (!question.txids.empty()) send_query(node, mempool, std::move(question), current);
  }
}

void mempool_tracker::handle(const msg::mempool_answer& answer, turn& current) {
  pool* mempool = find(answer.node);
  if (mempool == nullptr || !mempool->queries.contains(answer.request)) return;
  mempool_change change{answer.node};
  for (const auto& transaction : answer.transactions) {
    const auto known = mempool->seen.find(transaction.txid);
    if (known == mempool->seen.end() || std::exchange(known->second.stored, true)) continue;
    ++mempool->stored;
    change.added.push_back(transaction);
  }
  if (!change.added.empty()) {
    ++mempool->writes;
    current.send(to::store_writer, msg::write_mempool{std::move(change)});
  }
  if (!answer.last) return;

  const query asked = std::move(mempool->queries.extract(answer.request).mapped());
  for (const hash256& txid : asked.txids) {
    const auto known = mempool->seen.find(txid);
    if (known != mempool->seen.end() && !known->second.stored) mempool->seen.erase(known);
  }
  if (asked.opens) mempool->listings.push_back({*asked.opens, current.now() + listing_time});
  if (asked.closes) close_listing(answer.node, *mempool, *asked.closes, current);
}

void mempool_tracker::close_listing(node_id node, pool& mempool, instant asked, turn& current) {
  auto& listed = mempool.listed;
  listed.push_back(asked);
  while (listed.size() > 1 && listed[1] + listings_apart <= asked) listed.pop_front();
  const instant confirmed =
      listed.front() + listings_apart <= asked ? listed.front() : instant::min();
  std::vector<hash256> lacking;
  std::size_t repeats = 0;
  for (const auto& [txid, seen] : mempool.seen) {
    if (!seen.stored) continue;
    if (seen.announced >= asked) {
      if (seen.first_seen < confirmed) ++repeats;
    } else if (seen.announced < confirmed) {
      lacking.push_back(txid);
    } else if (mempool.listings.empty()) {
      // The second listing need not wait for its usual time.
      mempool.next_listing = std::min(mempool.next_listing, current.now());
    }
  }
  if (lacking.empty()) return;
  std::ranges::sort(lacking);
  if (repeats >= std::max(lacking.size(), repeats_min)) {
    for (const hash256& txid : lacking) evict(mempool, txid);
    return;
  }
  const auto was_kept = [&](const hash256& txid) {
    return mempool.seen.at(txid).offered > mempool.seen.at(txid).announced &&
           mempool.seen.at(txid).offered < asked;
  };
  if (repeats == 0 && std::ranges::any_of(lacking, was_kept) &&
      !std::exchange(mempool.unlisted_logged, true)) {
    current.warn(
        "{}: it seems to ignore questions for its mempool, so transactions from before "
        "Dovetail connected are missed: {}",
        mempool.name, permission_hint("mempool"));
  }
  offer(node, mempool, std::move(lacking), current);
}

void mempool_tracker::offer(node_id node, pool& mempool, std::vector<hash256> txids,
                            turn& current) {
  if (txids.size() > offers_max) {
    std::ranges::stable_sort(txids, {},
                             [&](const hash256& txid) { return mempool.seen.at(txid).offered; });
    txids.resize(offers_max);
  }
  for (const hash256& txid : txids) mempool.seen.at(txid).offered = current.now();
  current.send(to::connection(node),
               msg::offer_transactions{mempool.listing_session, std::move(txids)});
}

void mempool_tracker::handle(const msg::mempool_written& written, turn& /*current*/) {
  for (const node_id node : written.writes) {
    if (pool* mempool = find(node); mempool != nullptr && mempool->writes > 0) --mempool->writes;
  }
  for (const auto& [node, txids] : written.departures) {
    pool* mempool = find(node);
    if (mempool == nullptr) continue;
    for (const hash256& txid : txids) {
      const auto known = mempool->seen.find(txid);
      if (known == mempool->seen.end() || !known->second.stored) continue;
      mempool->seen.erase(known);
      --mempool->stored;
    }
  }
}

nlohmann::json mempool_tracker::state() const {
  auto nodes = nlohmann::json::array();
  for (const auto& [node, mempool] : pools_) {
    nodes.push_back({{"name", mempool.name},
                     {"transactions", mempool.stored},
                     {"to_fetch", std::ssize(mempool.seen) - mempool.stored},
                     {"lists_mempool", static_cast<bool>(mempool.listing_session)},
                     {"open_listings", mempool.listings.size()}});
  }
  return {{"nodes", nodes}};
}

std::unique_ptr<actor_logic> make_mempool_tracker(const actor_setting& setting) {
  return std::make_unique<mempool_tracker>(setting.plan.settings.mempool.reconcile);
}

}  // namespace dovetail

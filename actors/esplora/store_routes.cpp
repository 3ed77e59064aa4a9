#include "actors/esplora/store_routes.hpp"

#include "actors/serve/node_choice.hpp"

namespace dovetail::esplora {
namespace {

net::response reply_to(const read_failure& failed) {
  using enum read_failure::cause;
  if (failed.why() == busy)
    return refused(503, "too many of your slow requests are waiting: try again");
  if (failed.why() == bad_question) return refused(400, failed.what());
  return refused(failed.why() == broken ? 500 : 503, failed.what());
}

}  // namespace

struct store_routes::read {
  void operator()(const serve::read_attempt& attempt) {
    missing_parents.clear();
    awaits_blocks = may_await_blocks && !attempt.chain->state().is_caught_up;
    if (awaits_blocks) return;
    try {
      answer to{*attempt.chain, asked, *blocks, now};
      action(to);
      reply = {200, to.out.take()};
      end = to.end;
    } catch (const refusal& why) {
      reply = refused(why);
    } catch (const json_text::too_long&) {
      reply =
          refused(400, fmt::format("the answer would be longer than {} bytes: ask for less at once",
                                   limits::answer_bytes));
    } catch (const parents_missing& missing) {
      missing_parents = missing.txids;
      reply = refused(503,
                      "a transaction's inputs are not known, since the node has not given the "
                      "server its parent: try again");
    }
  }

  store_action action = nullptr;
  question asked;
  std::shared_ptr<block_memo> blocks;
  wall_time now;
  instant waits_until;
  bool may_await_blocks = false;

  net::response reply;
  std::optional<page_end> end;
  bool awaits_blocks = false;
  std::vector<hash256> missing_parents;
};

void store_routes::serve(store_action action, question asked, const http::call& from, instant now) {
  if (asked.after && !asked.scripts.empty()) {
    const auto* given = page_ends_.find({from.address, asked.scripts.front(), *asked.after});
    if (given != nullptr && now < given->second + page_end_time) asked.last_page = given->first;
  }
  submit({action, std::move(asked), blocks_, clock_(), now + limits::arrival_time}, from, now);
}

void store_routes::submit(read next, const http::call& from, instant now) {
  next.may_await_blocks = now < next.waits_until && last_complete_ &&
                          now < *last_complete_ + serve::node_choice::arrival_time;
  desk_.submit({from.owner(), serve::read_lane::requests, limits::read_time, false},
               std::move(next),
               [this, from](read& back, const serve::read_end& end, turn& current) {
                 finish(back, end, from, current);
               });
}

void store_routes::finish(read& back, const serve::read_end& end, const http::call& from,
                          turn& current) {
  const instant now = current.now();
  if (end.failure) return from.respond(reply_to(*end.failure), now);
  const bool awaits_parents = !back.missing_parents.empty() && now < back.waits_until;
  // A node announces a transaction only once, so an older parent has to be asked for.
  if (awaits_parents)
    current.send(to::mempool_tracker,
                 msg::transactions_announced{desk_.terms().node, back.missing_parents});
  if (awaits_parents || back.awaits_blocks) {
    return later_.after(
        awaits_parents ? 100ms : 20ms,
        [this, back, from](turn& then) { submit(back, from, then.now()); }, current);
  }
  if (back.end) {
    const page_key key{from.address, back.asked.scripts.front(), back.end->txid};
    if (!back.end->is_deep || page_ends_.find(key) != nullptr)
      page_ends_.assign(key, {*back.end, now});
  }
  from.respond(std::move(back.reply), now);
}

}  // namespace dovetail::esplora

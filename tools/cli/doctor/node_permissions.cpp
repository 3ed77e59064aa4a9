#include "tools/cli/doctor/node_permissions.hpp"

#include <set>

#include "messages/rpc/replies.hpp"
#include "tools/cli/doctor/node_visit.hpp"

namespace dovetail::cli {
namespace {

constexpr duration pong_patience = 10s;
/// For a first announcement, which never comes if the mempool is empty.
constexpr duration first_announcement_patience = 3s;
/// Three times the usual delay of a node that announces on a timer.
constexpr duration timer_patience = 15s;

/// Asks a node for its mempool, and notes what it announces.
class listing_trial {
public:
  explicit listing_trial(node_visit& visit) : visit_{&visit} {}

  /// Returns once the node has dealt with the question, which may be by ignoring it.
  void ask(bool for_list) {
    is_answered_ = false;
    visit_->tell(msg::query_mempool{.list = for_list});
    if (!await(pong_patience, [&] { return is_answered_; }))
      throw decode_error{"it does not answer a ping"};
  }

  /// Returns whether anything is announced in time.
  bool await_announcement(duration patience) {
    const std::size_t before = announcements_;
    return await(patience, [&] { return announcements_ > before; });
  }

  /// Only a listing announces a transaction twice.
  bool has_repeated() const { return announcements_ > announced_.size(); }

private:
  bool await(duration patience, const std::function<bool()>& done) {
    const auto hear = [&](const message& said) {
      is_answered_ |= said.as<msg::mempool_answer>() != nullptr;
      if (const auto* announced = said.as<msg::transactions_announced>()) {
        announcements_ += announced->txids.size();
        announced_.insert(announced->txids.begin(), announced->txids.end());
      }
    };
    return visit_->listen(patience, hear, done);
  }

  node_visit* visit_;
  bool is_answered_ = false;
  std::size_t announcements_ = 0;
  std::set<hash256> announced_;
};

void tell_from_listings(listing_trial& trial, const peer_session& session, node_permissions& seen) {
  if (session.has_bloom_bit()) seen.mempool = true;
  trial.ask(true);
  if (!session.listed_at_once()) {
    if (!trial.await_announcement(first_announcement_patience)) return;
    trial.ask(true);
  }
  if (session.listed_at_once()) {
    seen.mempool = seen.noban = true;
  } else if (trial.await_announcement(timer_patience)) {
    // Either the list came on a timer, or the node ignored a question that it could hang up for.
    seen.mempool = trial.has_repeated();
    seen.noban = !trial.has_repeated();
  }
}

}  // namespace

node_permissions survey_permissions(const node_spec& node,
                                    const std::optional<config::rpc_settings>& rpc) {
  node_permissions seen;
  std::optional<node_visit> visit;
  try {
    listing_trial trial{visit.emplace(node)};
    const peer_session& session = visit->session();
    trial.ask(false);
    std::optional<std::vector<std::string>> names;
    if (rpc) {
      call_rpc(node, *rpc, rpc::peers_request(), [&](std::string_view body) {
        names = rpc::read_permissions(body, user_agent_for(node));
      });
    }
    if (names) {
      const auto has = [&](const char* name) { return std::ranges::count(*names, name) > 0; };
      return {has("mempool") || session.has_bloom_bit(), has("noban"), has("forcerelay"), names};
    }
    if (session.takes_transactions()) seen.forcerelay = !session.has_fee_filter();
    tell_from_listings(trial, session, seen);
  } catch (const decode_error& failure) {
    seen.problem = failure.what();
    if (visit && visit->session().suspect().what == risky_request::kind::listing)
      seen.mempool = seen.noban = false;
  }
  return seen;
}

}  // namespace dovetail::cli

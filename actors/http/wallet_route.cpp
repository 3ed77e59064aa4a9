#include "actors/http/wallet_route.hpp"

#include "actors/http/limits.hpp"
#include "storage/core/error.hpp"
#include "storage/wallet/inquiry.hpp"

namespace dovetail::http {

/// Writes an answer while it is being read, so that its long lists are held only as text.
class wallet_answer_text {
public:
  void add_list(const query::json& so_far, std::string_view key, const query::row_list& rows) {
    add_new_members(so_far);
    text_ += fmt::format(R"("{}":[)", key);
    rows([this](const query::json& row) { text_.append(graphql::to_text(row)).push_back(','); });
    if (text_.ends_with(',')) text_.pop_back();
    text_ += "],";
  }
  std::string finish(const query::json& answer) {
    add_new_members(answer);
    text_.back() = '}';
    return std::move(text_);
  }
  std::size_t size() const { return text_.size(); }

private:
  void add_new_members(const query::json& object) {
    for (auto member = std::next(object.begin(), members_); member != object.end(); ++member) {
      text_ += fmt::format(R"("{}":{},)", member.key(), graphql::to_text(*member));
      ++members_;
    }
  }

  std::string text_ = "{";
  std::ptrdiff_t members_ = 0;
};

struct wallet_route::work {
  void operator()(const serve::read_attempt& attempt) {
    awaits_blocks = false;
    try {
      reply = {200, answer(attempt)};
    } catch (const wallet::incomplete_view& lack) {
      awaits_blocks = lack.is_passing();
      reply = refusal(503, graphql::code::incomplete_chain,
                      fmt::format("{}. Wait for the sync, or set allow_partial = true under [http]",
                                  lack.what()));
    } catch (const wallet::wallet_error& problem) {
      reply = refusal(400, "bad-request", problem.what());
    } catch (const query::bad_question& problem) {
      reply = refusal(400, "bad-request", problem.what());
    } catch (const query::not_found& problem) {
      reply = refusal(404, "not-found", problem.what());
    } catch (const graphql::error& problem) {
      reply = {503, problem.response()};
    }
  }

  std::string answer(const serve::read_attempt& attempt) {
    if (!inquiry) inquiry.emplace(wallet::parse_question(asked->body));
    wallet_answer_text text;
    wallet::inquiry_terms checked = terms;
    checked.check = [&](std::size_t bytes) {
      if (attempt.limit.passed()) throw storage::error{storage::fault::interrupted, "interrupted"};
      if (memory.resize(bytes + text.size())) return;
      throw graphql::error{graphql::code::server_busy,
                           "there is no memory for this answer now: lower `limit` and "
                           "`unspent_limit`, or try again"};
    };
    const query::context lists{
        .networks = *networks,
        .take_list = std::bind_front(&wallet_answer_text::add_list, std::ref(text))};
    const query::reader::snapshot state{attempt.source};
    const query::interrupter guard{attempt.source, attempt.limit};
    attempt.source.limit_candidates(2 * outputs_max);
    return text.finish(inquiry->answer(attempt.source, lists, checked));
  }

  std::shared_ptr<const request> asked;
  std::shared_ptr<const std::vector<network>> networks;
  wallet::inquiry_terms terms;
  net::lease memory;
  instant arrived{};
  /// It keeps the keys that a try which gave way had derived.
  std::optional<wallet::inquiry> inquiry;
  response reply;
  bool awaits_blocks = false;
};

wallet_route::wallet_route(serve::desk& desk, timers& later, serve::allowances& allowances,
                           const config::settings& settings)
    : desk_{&desk},
      later_{&later},
      allowances_{&allowances},
      networks_{std::make_shared<const std::vector<network>>(settings.networks)},
      allow_partial_{settings.http.allow_partial},
      choices_{settings.http.nodes} {}

void wallet_route::serve(const call& from, turn& current) {
  if (from.asked->method != "POST") {
    return from.respond(
        wrong_method("bad-request", R"(POST a JSON body such as {"wallet": "..."})", "POST"),
        current.now());
  }
  submit(from,
         {from.asked,
          networks_,
          {allow_partial_, outputs_max, choices_.names()},
          net::lease{from.bytes},
          current.now()},
         current.now());
}

void wallet_route::submit(const call& from, work next, instant now) {
  const serve::read_order order{from.owner(), serve::read_lane::requests,
                                answer_time - (now - next.arrived), false};
  desk_->submit(order, std::move(next),
                [this, from](work& back, const serve::read_end& end, turn& current) {
                  finish(from, std::move(back), end, current);
                });
}

void wallet_route::finish(const call& from, work back, const serve::read_end& end, turn& current) {
  if (!end.failure && back.awaits_blocks && current.now() < back.arrived + limits::arrival_time) {
    auto again = [this, from, waiting = std::make_shared<work>(std::move(back))](turn& then) {
      submit(from, std::move(*waiting), then.now());
    };
    return later_->after(limits::refresh_interval / 2, std::move(again), current);
  }
  const auto keys = static_cast<double>(back.inquiry ? back.inquiry->keys_derived() : 0);
  allowances_->spend(from.address, keys * points_per_key, current.now());
  // The response is counted from here on.
  back.memory = {};
  if (end.failure && end.failure->why() == read_failure::cause::out_of_time) {
    back.reply = refusal(503, graphql::code::time_limit_exceeded,
                         "this wallet was not read within 30 s: lower `gap`, `through` or `limit`, "
                         "or use 'dovetail wallet'");
  } else if (end.failure) {
    back.reply = {503, error_for(*end.failure).response()};
  }
  from.respond(std::move(back.reply), current.now());
}

}  // namespace dovetail::http

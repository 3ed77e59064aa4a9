#include "actors/http/search_route.hpp"

#include "messages/chain/text.hpp"
#include "storage/answers/answers.hpp"
#include "storage/graphql/time_limit.hpp"

namespace dovetail::http {
namespace {

constexpr std::size_t listed_max = 50;

/// An object with a key for each thing that `text` names: a token's category is a txid too.
query::json find_all(query::reader& source, const std::string& text, const query::context& view) {
  if (!hash256::parse(text)) {
    if (text.find_first_not_of("0123456789") == text.npos) {
      return {{"block", query::block_answer(source, text, view)}};
    }
    return {{"address",
             query::address_answer(source, {.text = text, .history_max = listed_max}, view)}};
  }
  auto found = query::json::object();
  std::string reason;
  const auto look = [&](const char* kind, auto answer) {
    try {
      found[kind] = answer(source, text, view);
    } catch (const query::not_found& absent) {
      reason = absent.what();
    }
  };
  look("token", query::token_answer);
  look("block", query::block_answer);
  look("transaction", query::transaction_answer);
  if (found.empty()) throw query::not_found{"no such block or token, and " + reason};
  return found;
}

}  // namespace

void serve_search(const request& asked, const responder& respond, query_desk& desk,
                  std::shared_ptr<const std::vector<network>> networks, instant now) {
  const auto reply = std::make_shared<response>();
  auto search = [reply, text = std::string{trim(asked.parameter("q").value_or(""))},
                 node = asked.parameter("node"),
                 networks = std::move(networks)](const attempt& tried) {
    query::reader& source = tried.read.source;
    try {
      graphql::read_within(source, tried.read.limit, [&] {
        const query::reader::snapshot state{source};
        source.limit_candidates(graphql::limits::working_bytes /
                                query::reader::bytes_per_candidate);
        reply->body = graphql::to_text(find_all(source, text, {node, *networks, listed_max}));
      });
    } catch (const query::not_found& absent) {
      *reply = refusal(404, "not-found", absent.what());
    } catch (const query::bad_question& unclear) {
      *reply = refusal(400, graphql::code::data_exception, unclear.what());
    }
  };
  desk.submit({read_lane::requests, std::move(search),
               [reply, respond](const query_end& end, turn& /*current*/) {
                 respond(end.failure ? response{503, end.failure->response()} : std::move(*reply));
               }},
              now);
}

}  // namespace dovetail::http

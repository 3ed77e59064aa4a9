#include "actors/http/graphql_route.hpp"

#include <fmt/format.h>

#include "storage/graphql/request.hpp"

namespace dovetail::http {
namespace {

/// One request's progress, kept between attempts so that no part of a batch is run twice.
class exchange final : public graphql_work {
public:
  explicit exchange(const call& asked) : asked_{asked.asked}, room_{asked.bytes} {}

  void run(const attempt& tried) override {
    if (!body_) body_ = read_body();
    graphql::execution_options options = tried.options;
    if (!body_->is_array()) {
      text_ = answer(*body_, tried, options);
      return count_text();
    }
    if (body_->size() > graphql::limits::batch_requests) {
      throw graphql::error{
          graphql::code::limit_exceeded,
          fmt::format("a batch may have {} requests", graphql::limits::batch_requests)};
    }
    for (; answered_ < body_->size(); ++answered_) {
      options.response_bytes =
          graphql::limits::response_bytes - std::min(text_.size(), graphql::limits::response_bytes);
      const auto next = answer((*body_)[answered_], tried, options);
      if (answered_ > 0) text_ += ',';
      text_ += next;
      count_text();
    }
    text_ = "[" + std::move(text_) + "]";
  }

  /// From here on the network counts it.
  std::string take() {
    room_ = {};
    return std::move(text_);
  }

private:
  /// A part of a batch may be kept for long, while the rest waits for a thread or for verdicts.
  void count_text() {
    if (room_.resize(text_.size())) return;
    text_ = {};
    throw graphql::error{graphql::code::server_busy, "too many large transfers at once: try again"};
  }

  graphql::json read_body() const {
    if (asked_->method == "POST") return graphql::parse_json(asked_->body);
    const auto variables = asked_->parameter("variables").value_or("");
    return {{"query", asked_->parameter("query").value_or("")},
            {"operationName", asked_->parameter("operationName").value_or("")},
            {"variables", graphql::parse_json(variables.empty() ? "null" : variables)}};
  }

  std::string answer(const graphql::json& one, const attempt& tried,
                     const graphql::execution_options& options) const {
    try {
      auto operation = graphql::prepare(one);
      if (operation.kind == graphql::definition_kind::subscription) {
        throw graphql::error{graphql::code::validation_failed,
                             "subscriptions need a WebSocket, on this same path"};
      }
      if (operation.kind == graphql::definition_kind::mutation && asked_->method != "POST") {
        throw graphql::error{graphql::code::validation_failed, "mutations need POST"};
      }
      return graphql::execute(tried.read.source, operation, options).text;
    } catch (const graphql::error& failure) {
      if (tried.retries(failure)) throw;
      return failure.response();
    }
  }

  std::shared_ptr<const request> asked_;
  net::lease room_;
  std::optional<graphql::json> body_;
  std::size_t answered_ = 0;
  std::string text_;
};

}  // namespace

void serve_graphql(call from, graphql_runs& runs, instant now) {
  const request& asked = *from.asked;
  const bool has_query =
      asked.method == "POST" || (asked.method == "GET" && asked.parameter("query"));
  if (!has_query && asked.method == "GET" &&
      asked.header("accept").find("text/html") != std::string::npos)
    return from.respond(
        {302, "", "text/plain", {{"Location", "../#view=graphql"}, {"Vary", "Accept"}}}, now);
  if (!has_query) {
    return from.respond(wrong_method(graphql::code::parse_failed,
                                     R"(POST a JSON body such as {"query": "{ node { name } }"})",
                                     "GET, POST, OPTIONS"),
                        now);
  }
  auto done = [respond = std::move(from.respond)](exchange& back, const query_end& end,
                                                  turn& current) {
    respond({200, end.failure ? end.failure->response() : back.take()}, current.now());
  };
  runs.submit(from.owner(), serve::read_lane::requests, exchange{from}, std::move(done), now);
}

}  // namespace dovetail::http

#include "actors/http/live_operation.hpp"

#include "actors/http/limits.hpp"
#include "messages/chain/codec.hpp"
#include "storage/graphql/request.hpp"

namespace dovetail::http {

void live_operation::evaluation::run(const attempt& tried) {
  if (!asked) asked = graphql::prepare(std::exchange(request, {}));
  result = graphql::execute(tried.read.source, *asked, tried.options);
  digest = sha256(as_byte_view(result.text).first(result.data_bytes));
}

live_operation::live_operation(graphql::json request, std::size_t request_bytes)
    : request_bytes_{request_bytes} {
  work_.request = std::move(request);
}

std::size_t live_operation::size_bytes() const {
  return request_bytes_ + prepared_bytes_ + looked_at_.keys.size() * sizeof(interest_key);
}

live_operation::evaluation live_operation::begin_run(instant now) {
  running_ = true;
  stale_ = false;
  rests_until_ = now + limits::refresh_interval;
  return std::move(work_);
}

live_operation::outcome live_operation::end_run(evaluation back, const query_end& end,
                                                instant now) {
  work_ = std::move(back);
  running_ = false;
  // A costly subscription gets a fifth of one thread at most.
  rests_until_ = std::max(rests_until_, now + 4 * end.took);
  if (end.failure) {
    if (!outlasts(*end.failure)) return {.failure = end.failure, .is_over = true};
    stale_ = true;
    rests_until_ = std::max(rests_until_, now + 1s);
    return {};
  }
  graphql::answer result = std::exchange(work_.result, {});
  const graphql::operation& asked = work_.asked.value();
  if (asked.kind != graphql::definition_kind::subscription) {
    return {.result = std::move(result.text), .is_over = true};
  }
  answered_ = true;
  overruns_ = 0;
  prepared_bytes_ = asked.size_bytes;
  looked_at_ = std::move(result.looked_at);
  looked_at_.keys.shrink_to_fit();
  if (graphql::is_stream(asked)) {
    // More rows may lie past this batch.
    stale_ = !result.text.empty();
    return {std::move(result.text)};
  }
  const bool is_news = !sent_ || sent_->data != work_.digest ||
                       sent_->warnings != result.warnings || (sent_->partial && !result.partial);
  if (!is_news) return {};
  sent_ = gist{work_.digest, std::move(result.warnings), result.partial};
  return {std::move(result.text)};
}

// A subscription that has begun well outlasts a gap in the chain or a busy moment. One that can no
// longer finish is ended, since silence would tell its client that nothing has changed.
bool live_operation::outlasts(const graphql::error& failure) {
  if (!answered_) return false;
  if (failure.is(graphql::code::time_limit_exceeded) || failure.is(graphql::code::unexpected))
    return ++overruns_ < limits::overruns;
  return failure.is(graphql::code::incomplete_chain) || failure.is(graphql::code::server_busy);
}

}  // namespace dovetail::http

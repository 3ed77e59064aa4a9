#include "actors/http/subscriptions.hpp"

#include <fmt/format.h>

#include "actors/http/limits.hpp"
#include "messages/chain/codec.hpp"
#include "storage/graphql/request.hpp"

namespace dovetail::http {
namespace {

using graphql::json;
using steady = std::chrono::steady_clock;

}  // namespace

/// What a job reads and writes. The transport's thread leaves it alone while the job runs.
struct evaluation {
  json request;
  std::optional<graphql::operation> asked;
  std::optional<graphql::answer> result;
  hash256 digest;
  steady::duration took{};

  void run(const attempt& tried, graphql::execution_options options) {
    const auto start = steady::now();
    options.limit = tried.limit;
    if (!asked) asked = graphql::prepare(std::exchange(request, {}));
    result = graphql::execute(tried.source, *asked, options);
    if (result) digest = sha256(as_byte_view(result->text).first(result->data_bytes));
    took = steady::now() - start;
  }
};

struct live_operation {
  /// As JSON text.
  std::string id;
  std::size_t size_bytes = 0;
  std::shared_ptr<evaluation> work = std::make_shared<evaluation>();
  bool running = false;
  /// Absent when it should run again whether or not the store changes.
  std::optional<std::uint64_t> version_read;
  steady::time_point rests_until;
  bool answered = false;
  hash256 sent_digest;
  bool sent_partial = false;
};

class socket_session final : public socket_reader {
public:
  socket_session(subscription_hub& hub, socket& peer, bool legacy)
      : hub_{hub}, peer_{peer}, legacy_{legacy} {
    hub_.sessions.insert(this);
  }
  ~socket_session() override {
    hub_.running -= operations_.size();
    hub_.held_bytes -= held_bytes_;
    hub_.sessions.erase(this);
  }

  void receive(std::string_view text) override {
    json message;
    try {
      message = graphql::parse_json(text);
    } catch (const graphql::error& failure) {
      return peer_.close(4400, failure.is(graphql::code::invalid_json) ? "The message is not JSON"
                                                                       : failure.what());
    }
    if (!message.is_object()) return peer_.close(4400, "The message is not an object");
    const auto type = message["type"];
    if (type == "connection_init") return greet();
    if (type == "ping") return peer_.send(R"({"type":"pong"})");
    if (type == "pong") return;
    if (type == "connection_terminate") return peer_.close(1000, "");
    const bool begins = type == (legacy_ ? "start" : "subscribe");
    if (!begins && type != (legacy_ ? "stop" : "complete")) {
      return peer_.close(4400, "The message has no known type");
    }
    if (!message["id"].is_primitive() || message["id"].is_null()) {
      return peer_.close(4400, "The message has no id");
    }
    const auto id = graphql::to_text(message["id"]);
    if (begins) return begin(id, std::move(message["payload"]), text.size());
    if (end(id) && legacy_) send("complete", id);
  }

  void tick(steady::time_point now) {
    if (!greeted_ && now > opened_ + limits::greeting_time) {
      return peer_.close(4408, "Connection initialisation timeout");
    }
    if (peer_.behind()) return;
    if (legacy_ && greeted_ && now > kept_alive_ + keep_alive_interval) keep_alive();
    for (const auto& [id, each] : operations_) {
      if (!each->running && each->version_read != hub_.store_version && now >= each->rests_until) {
        evaluate(each);
      }
    }
  }

private:
  /// Legacy clients give up on a server that is silent for 30 seconds.
  static constexpr std::chrono::seconds keep_alive_interval{5};

  void send(std::string_view type, const std::string& id, std::string_view payload = {}) {
    peer_.send(fmt::format(R"({{"type":"{}","id":{}{}{}}})", type, id,
                           payload.empty() ? "" : R"(,"payload":)", payload));
  }

  void send_error(const std::string& id, const graphql::error& failure) {
    send("error", id, legacy_ ? failure.response() : failure.list());
  }

  void keep_alive() {
    kept_alive_ = steady::now();
    peer_.send(R"({"type":"ka"})");
  }

  void greet() {
    if (std::exchange(greeted_, true)) return peer_.close(4429, "Too many initialisation requests");
    peer_.send(R"({"type":"connection_ack"})");
    if (legacy_) keep_alive();
  }

  void begin(const std::string& id, json request, std::size_t size) {
    if (!greeted_) return peer_.close(4401, "Unauthorized");
    if (operations_.contains(id)) return peer_.close(4409, "An operation has that id already");
    if (operations_.size() >= limits::subscriptions_per_socket ||
        hub_.running >= limits::subscriptions ||
        hub_.pool.waiting() >= limits::subscriptions + limits::connections) {
      return send_error(
          id, {graphql::code::limit_exceeded,
               fmt::format("too many subscriptions: a socket may have {}, and the server {}",
                           limits::subscriptions_per_socket, limits::subscriptions)});
    }
    const auto begun = operations_[id] = std::make_shared<live_operation>(live_operation{id});
    ++hub_.running;
    begun->work->request = std::move(request);
    if (grow_or_end(*begun, size)) evaluate(begun);
  }

  bool grow_or_end(live_operation& operation, std::size_t size) {
    operation.size_bytes += size;
    held_bytes_ += size;
    hub_.held_bytes += size;
    if (held_bytes_ <= limits::subscription_bytes_per_socket &&
        hub_.held_bytes <= limits::subscription_bytes) {
      return true;
    }
    send_error(operation.id, {graphql::code::limit_exceeded,
                              "the running subscriptions' queries take too much memory"});
    end(operation.id);
    return false;
  }

  bool end(const std::string& id) {
    const auto ended = operations_.extract(id);
    if (!ended) return false;
    held_bytes_ -= ended.mapped()->size_bytes;
    hub_.held_bytes -= ended.mapped()->size_bytes;
    --hub_.running;
    return true;
  }

  void evaluate(const std::shared_ptr<live_operation>& operation) {
    operation->running = true;
    operation->version_read = hub_.store_version;
    // Only the session owns an operation or its work, so one that has ended is skipped.
    hub_.pool.submit(
        query_pool::subscriptions,
        {[work = std::weak_ptr{operation->work}, &options = hub_.options](const attempt& tried) {
           if (const auto alive = work.lock()) alive->run(tried, options);
         },
         [this, weak = std::weak_ptr{operation}](const auto& failure) {
           if (const auto alive = weak.lock()) deliver(*alive, failure);
         }});
  }

  void deliver(live_operation& operation, const std::optional<graphql::error>& failure) {
    operation.running = false;
    if (failure) return recover_or_end(operation, *failure);
    auto& work = *operation.work;
    if (!operation.answered && !grow_or_end(operation, work.asked->size_bytes)) return;
    const auto result = std::exchange(work.result, {});
    const bool stream = graphql::is_stream(*work.asked);
    if (result && (stream || work.digest != operation.sent_digest ||
                   (operation.sent_partial && !result->partial))) {
      send(legacy_ ? "data" : "next", operation.id, result->text);
      operation.sent_digest = work.digest;
      operation.sent_partial = result->partial;
    }
    operation.answered = true;
    // A costly subscription gets a fifth of one thread at most.
    operation.rests_until = steady::now() + 4 * work.took;
    if (stream && result) operation.version_read.reset();
    if (work.asked->kind == graphql::definition_kind::subscription) return;
    send("complete", operation.id);
    end(operation.id);
  }

  /// A subscription that has begun well outlasts a gap in the chain or a busy moment.
  void recover_or_end(live_operation& operation, const graphql::error& failure) {
    if (operation.answered &&
        (failure.is(graphql::code::incomplete_chain) || failure.is(graphql::code::server_busy))) {
      operation.version_read.reset();
      operation.rests_until = steady::now() + std::chrono::seconds{1};
      return;
    }
    send_error(operation.id, failure);
    end(operation.id);
  }

  subscription_hub& hub_;
  socket& peer_;
  bool legacy_;
  bool greeted_ = false;
  steady::time_point opened_ = steady::now();
  steady::time_point kept_alive_;
  std::map<std::string, std::shared_ptr<live_operation>> operations_;
  std::size_t held_bytes_ = 0;
};

std::unique_ptr<socket_reader> subscription_hub::open(socket& peer, std::string_view protocol) {
  auto session = std::make_unique<socket_session>(*this, peer, protocol == legacy_protocol);
  if (!ticking) tick();
  return session;
}

void subscription_hub::tick() {
  ticking = !sessions.empty();
  if (!ticking) return;
  timers.post([this] { tick(); }, limits::refresh_interval);
  for (auto* session : sessions) session->tick(steady::now());
}

}  // namespace dovetail::http

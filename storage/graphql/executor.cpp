#include "storage/graphql/executor.hpp"

#include "messages/chain/text.hpp"
#include "messages/graphql/introspection.hpp"
#include "storage/graphql/execution/coverage.hpp"
#include "storage/graphql/execution/filters.hpp"
#include "storage/graphql/execution/row_writer.hpp"
#include "storage/graphql/model/schema.hpp"
#include "storage/graphql/time_limit.hpp"

namespace dovetail::graphql {
namespace {

std::optional<json> send_transaction(const json& request, const execution_options& options) {
  error_path path;
  const auto inside = path.enter("selectionSet.send_transaction.args.request.node_internal_id");
  const auto node = integer_of(read_cell(request.at("node_internal_id"), scalar::bigint, path));
  auto raw = from_hex(trim(request.at("encoded_hex").get_ref<const std::string&>()));

  auto hash = sha256d(raw.value_or(bytes{}));
  std::optional<std::string> invalid;
  try {
    if (!raw) throw decode_error{"encoded_hex is not pairs of hex digits"};
    hash = transaction_view{*raw}.txid();
  } catch (const decode_error& failure) {
    invalid = failure.what();
  }
  const auto outcome =
      invalid ? broadcast_outcome{verdict::refused, "not sent, since it does not decode", false}
              : options.send_transaction(std::in_range<node_id>(node) ? node_id(node) : 0,
                                         std::make_shared<const bytes>(std::move(*raw)));
  if (!outcome) return std::nullopt;
  const bool failed = outcome->verdict == verdict::refused ||
                      (outcome->verdict == verdict::unknown && !outcome->sent);
  const json reason = outcome->reason.empty() ? json{} : json(outcome->reason);
  return json{{"transaction_hash", outcome->txid.value_or(hash).hex()},
              {"validation_success", !invalid},
              {"validation_error_message", invalid ? json(*invalid) : json{}},
              {"transmission_success", !failed},
              {"transmission_error_message", failed ? reason : json{}},
              {"verdict", boost::describe::enum_to_string(outcome->verdict, "unknown")},
              {"verdict_reason", reason}};
}

class execution {
public:
  execution(query::reader& source, const execution_options& options)
      : options_{options}, store_{source, options.limit}, out_{options.response_bytes} {}

  answer run(operation& asked) {
    out_ << R"({"data":)";
    write_object(out_, schema().root(asked.kind).name, asked.fields,
                 [&](const wanted_field& field, std::size_t) { write_root(field); });
    if (awaits_verdicts_) throw verdicts_pending{};
    const auto data_bytes = out_.size();
    json extensions = missing_.complete() ? json::object() : missing_.extensions();
    const std::string warnings = add_warnings(extensions);
    if (!extensions.empty()) {
      out_ << R"(,"extensions":)";
      out_ << to_text(extensions);
    }
    out_ << "}";
    const bool has_nothing_new = is_stream(asked) && !advance_cursor(asked.fields.front());
    interest looked_at = std::move(store_.source().looked_at());
    looked_at.chains |= !missing_.complete();
    looked_at.settle();
    return answer{has_nothing_new ? "" : out_.take(), has_nothing_new ? 0 : data_bytes,
                  !missing_.complete(), warnings, std::move(looked_at)};
  }

private:
  void write_root(const wanted_field& field) {
    if (field.name().starts_with("__")) return introspect(schema(), field, out_);
    if (field.name() == "send_transaction") {
      const auto result = send_transaction(field.argument("request"), options_);
      awaits_verdicts_ |= !result;
      if (!result) return;
      return write_object(
          out_, "SendTransactionResult", field.children,
          [&](const wanted_field& part, std::size_t) { out_ << to_text(result->at(part.name())); });
    }
    store_.memo().clear();
    const auto bound = binder_.bind_root(field);
    const auto& whole_chains = binder_.whole_chain_nodes();
    if (whole_chains && !options_.allow_partial) {
      coverage needed;
      needed.include(store_, *whole_chains);
      if (!needed.complete()) throw needed.refusal(field.name());
    }
    store_.depends_on_unsaved = whole_chains.has_value();
    last_row_ = rows_.write(field, bound, {});
    const auto nodes = whole_chains.value_or(binder_.nodes_asked());
    if (store_.depends_on_unsaved) missing_.include(store_, nodes);
    nodes_asked_.insert(nodes.begin(), nodes.end());
  }

  /// Rules V3 and V5. Returns what was added, less the ages, which change by the second.
  std::string add_warnings(json& extensions) const {
    std::string gist;
    for (const auto& node : store_.nodes()) {
      if (!nodes_asked_.contains(node.id) || node.standing.current()) continue;
      json entry{{"node", node.name}};
      entry.update(json(dovetail::to_json(node.standing)));
      extensions["stale_nodes"].push_back(entry);
      entry.erase("tip_age_seconds");
      gist += to_text(entry);
    }
    for (const auto& [path, rows] : rows_.cut_lists()) {
      extensions["cut_lists"].push_back({{"path", path}, {"rows", rows}});
      gist += path;
    }
    for (const auto& name : binder_.unknown_nodes()) {
      extensions["unknown_nodes"].push_back(name);
      gist += name;
    }
    return gist;
  }

  bool advance_cursor(wanted_field& stream) {
    if (!last_row_) return false;
    const auto& subject =
        *cursor_of(*find_entity(type_ref{stream.type->type}.name()), stream).subject;
    json_text last;
    write_cell(last, subject.value(store_, *last_row_), subject.type);
    stream.arguments["cursor"][0]["initial_value"].front() = json::parse(last.take());
    return true;
  }

  const execution_options& options_;
  row_store store_;
  binder binder_{store_};
  json_text out_;
  row_writer rows_{store_, out_};
  coverage missing_;
  std::set<node_id> nodes_asked_;
  std::optional<row> last_row_;
  bool awaits_verdicts_ = false;
};

}  // namespace

bool is_stream(const operation& asked) {
  return asked.kind == definition_kind::subscription &&
         asked.fields.front().name().ends_with("_stream");
}

answer execute(query::reader& source, operation& asked, const execution_options& options) {
  try {
    answer result;
    read_within(source, options.limit, [&] { result = execution{source, options}.run(asked); });
    return result;
  } catch (const query::bad_question& refused) {
    throw error{code::limit_exceeded, refused.what()};
  } catch (const json_text::too_long&) {
    throw error{code::limit_exceeded,
                fmt::format("the response is larger than {} bytes: ask for fewer rows or fields",
                            limits::response_bytes)};
  }
}

}  // namespace dovetail::graphql

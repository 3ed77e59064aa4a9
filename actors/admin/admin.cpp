#include "actors/admin/admin.hpp"

#include "actors/shell/run_plan.hpp"
#include "actors/shell/setting.hpp"
#include "config/load.hpp"
#include "messages/admin_protocol.hpp"
#include "messages/chain/text.hpp"

namespace dovetail {

using admin_protocol::refusal;
using admin_protocol::success;

admin::admin(std::vector<network> networks, std::shared_ptr<net::server_port> clients)
    : networks_{std::move(networks)}, clients_{std::move(clients)} {}

void admin::receive(const message& body, turn& current) { dispatch(*this, body, current); }

void admin::handle(const msg::start& started, turn& /*current*/) {
  nodes_ = started.nodes;
  next_request_ = request_id::first(started.incarnation);
}

void admin::handle(const msg::roster& roster, turn& /*current*/) { actors_ = roster.actors; }

void admin::handle(const msg::node_added& added, turn& current) {
  handle(msg::node_removed{added.node.id}, current);
  nodes_.push_back(added.node);
}

void admin::handle(const msg::node_removed& removed, turn& /*current*/) {
  std::erase_if(nodes_, [&](const node_spec& node) { return node.id == removed.node; });
}

// The command goes round as a message of its own, so that a trace shows it. A broadcast does not,
// as a trace keeps no transaction unless it is asked to.
void admin::handle(const msg::client_event& news, turn& current) {
  const net::event& event = *news.event.value;
  const auto* line = std::get_if<net::text>(&event.what);
  if (line == nullptr) return;
  try {
    const auto request = nlohmann::json::parse(line->content);
    if (request.at("version") > admin_protocol::version) {
      return reply(event.from, refusal("the running Dovetail is older than this one"));
    }
    msg::admin_request command{event.from, request.at("words").get<std::vector<std::string>>()};
    if (!command.words.empty() && command.words[0] == "broadcast") return handle(command, current);
    current.send(to::admin, std::move(command));
  } catch (const nlohmann::json::exception&) {
    reply(event.from, refusal("malformed admin request", 2));
  }
}

void admin::reply(client_id client, const nlohmann::json& answer) {
  clients_->send(client, admin_protocol::line_of(answer));
  clients_->close(client, {});
}

void admin::handle(const msg::admin_request& request, turn& current) {
  ++commands_;
  if (const auto answer = carry_out(request, current)) reply(request.client, *answer);
}

std::optional<nlohmann::json> admin::carry_out(const msg::admin_request& request, turn& current) {
  const auto& words = request.words;
  const auto is = [&](std::string_view command, std::size_t arguments = 0) {
    return words.size() == arguments + 1 && words[0] == command;
  };
  if (is("status")) return ask(request.client, topic::status, "monitor", current);
  if (is("actors")) return ask(request.client, topic::actors, "", current);
  const auto ask_if_running = [&](actor_id who, const char* why_not) {
    const bool runs =
        actors_.empty() || std::ranges::count(actors_, who, &msg::actor_entry::who) > 0;
    return runs ? ask(request.client, topic::status, actor_name(who, nodes_), current)
                : std::optional{refusal(why_not)};
  };
  if (is("clients")) {
    return ask_if_running(
        to::electrum, "Electrum is not served: give 'dovetail run' --electrum, or set [electrum]");
  }
  if (is("webhooks"))
    return ask_if_running(to::webhook, "there is no webhook: set [[webhook]] in the configuration");
  if (is("inspect", 1)) return ask(request.client, topic::inspect, words[1], current);
  if (is("node", 2) && words[1] == "add") return add_node(request.client, words[2], current);
  if (is("node", 2) && words[1] == "remove") return remove_node(words[2], current);
  if (is("node", 2) && words[1] == "forget") return forget_node(request.client, words[2], current);
  if (is("broadcast", 1) || is("broadcast", 2) || is("fee", 1))
    return ask_broadcaster(request, current);
  if (is("pause") || is("resume")) {
    current.send(to::supervisor, msg::set_paused{is("pause")});
    return success({{"paused", is("pause")}});
  }
  if (is("rescan")) {
    current.send_all(msg::rescan{}, to::scheduler, to::heads_scanner, to::tails_scanner);
    return success({{"rescanning", true}});
  }
  if (is("stop")) {
    current.info("stopping, as the admin asked");
    current.send(to::supervisor, msg::stop{});
    // The connection is left open, since the client takes the socket's end as proof that the
    // database is closed.
    clients_->send(request.client, admin_protocol::line_of(success({{"stopped", true}})));
    return std::nullopt;
  }
  return refusal("unknown admin command", 2);
}

std::optional<nlohmann::json> admin::ask(client_id client, topic about, const std::string& name,
                                         turn& current) {
  // A client can come between the start and the first roster.
  if (actors_.empty()) return admin_protocol::lateness("Dovetail is starting; try again");
  inquiry question{client, about};
  for (const auto& actor : actors_) {
    if (about == topic::actors || names_actor(name, actor.name)) question.asked.push_back(actor);
  }
  // A node may be called like an actor; the actor's own name wins.
  const auto exact =
      std::ranges::find(question.asked, to_lower(trim(name)), &msg::actor_entry::name);
  if (exact != question.asked.end()) question.asked = {*exact};
  if (about != topic::actors && question.asked.size() != 1) {
    std::vector<std::string> names;
    for (const auto& actor : question.asked.empty() ? actors_ : question.asked) {
      names.push_back(actor.name);
    }
    return refusal(fmt::format("{} actor is called {}; choose one of: {}",
                               question.asked.empty() ? "no" : "more than one", in_quotes(name),
                               fmt::join(names, ", ")));
  }
  const request_id request = next_request_.take();
  for (const auto& actor : question.asked) current.offer(actor.who, msg::inspect{request});
  current.after(*this, answer_deadline, msg::admin_deadline{request});
  inquiries_[request] = std::move(question);
  return std::nullopt;
}

void admin::handle(const msg::actor_report& report, turn& current) {
  const auto open = inquiries_.find(report.request);
  if (open == inquiries_.end()) return;
  open->second.answers[report.who] = report;
  if (open->second.answers.size() == open->second.asked.size()) {
    handle(msg::admin_deadline{report.request}, current);
  }
}

void admin::handle(const msg::admin_deadline& deadline, turn& /*current*/) {
  const auto open = inquiries_.extract(deadline.request);
  if (!open.empty()) reply(open.mapped().client, answer_to(open.mapped()));
}

nlohmann::json admin::answer_to(const inquiry& question) {
  auto rows = nlohmann::json::array();
  for (const auto& actor : question.asked) {
    const auto report = question.answers.find(actor.who);
    const bool answered = report != question.answers.end();
    const nlohmann::json unknown;
    rows.push_back({{"name", actor.name},
                    {"answered", answered},
                    {"mailbox", answered ? nlohmann::json(report->second.mailbox) : unknown},
                    {"handled", answered ? nlohmann::json(report->second.handled) : unknown},
                    {"restarts", actor.restarts},
                    {"last_error", actor.last_error}});
    if (question.about != topic::actors) {
      rows.back()["state"] = answered ? *report->second.state.value : unknown;
    }
  }
  if (question.about == topic::actors) return success(rows);
  if (question.about == topic::inspect) return success(rows[0]);
  if (question.about == topic::broadcast) return success(to_json(verdict_lost()));
  if (question.about == topic::fee) return refusal("broadcaster did not answer");
  if (question.about == topic::store_change) return refusal("store_writer did not answer");
  return question.answers.empty()
             ? admin_protocol::lateness(question.asked[0].name + " did not answer; try again")
             : success(rows[0]["state"]);
}

std::optional<nlohmann::json> admin::add_node(client_id client, const std::string& text,
                                              turn& current) {
  node_spec node;
  try {
    node = spec_of(config::parse_node(text, networks_));
  } catch (const config::error& problem) {
    return refusal(problem.what(), 2);
  }
  if (std::ranges::find(nodes_, node.name, &node_spec::name) != nodes_.end()) {
    return refusal(fmt::format("a node called {} is already followed", in_quotes(node.name)), 2);
  }
  if (nodes_.size() >= config::nodes_max) {
    return refusal(fmt::format("at most {} nodes can be followed", config::nodes_max), 2);
  }
  current.send(to::store_writer,
               msg::register_node{await(client, topic::store_change, store_deadline, current),
                                  std::move(node)});
  return std::nullopt;
}

request_id admin::await(client_id client, topic about, duration deadline, turn& current) {
  const request_id request = next_request_.take();
  inquiries_[request] = {client, about};
  current.after(*this, deadline, msg::admin_deadline{request});
  return request;
}

void admin::answer(request_id request, const nlohmann::json& answer) {
  if (const auto open = inquiries_.extract(request)) reply(open.mapped().client, answer);
}

// The words are "broadcast HEX [NODE]" or "fee NODE".
std::optional<nlohmann::json> admin::ask_broadcaster(const msg::admin_request& request,
                                                     turn& current) {
  const auto& words = request.words;
  const bool is_broadcast = words[0] == "broadcast";
  const bool is_named = !is_broadcast || words.size() == 3;
  const auto node =
      is_named ? std::ranges::find(nodes_, trim(words.back()), &node_spec::name) : nodes_.begin();
  if (node == nodes_.end() || (!is_named && nodes_.size() > 1)) {
    std::vector<std::string> names(nodes_.size());
    std::ranges::transform(nodes_, names.begin(), &node_spec::name);
    return refusal(fmt::format("{}; the followed nodes are: {}",
                               is_named ? "no node is called " + in_quotes(words.back())
                                        : "choose one with --node",
                               fmt::join(names, ", ")),
                   2);
  }
  if (!is_broadcast) {
    current.send(
        to::fees,
        msg::estimate_fee{to::admin, await(request.client, topic::fee, verdict_patience, current),
                          node->id, 2});
    return std::nullopt;
  }
  auto raw = from_hex(words[1]);
  if (!raw) return refusal("the transaction is not hex", 2);
  current.send(to::broadcaster,
               msg::broadcast_request{
                   to::admin, await(request.client, topic::broadcast, verdict_patience, current),
                   node->id, std::make_shared<const bytes>(std::move(*raw))});
  return std::nullopt;
}

void admin::handle(const msg::broadcast_result& result, turn& /*current*/) {
  answer(result.request, success(to_json(result.outcome)));
}

void admin::handle(const msg::fee_estimated& estimate, turn& /*current*/) {
  answer(estimate.request, success({{"estimate", to_json(estimate.estimate)},
                                    {"minimum", to_json(estimate.minimum)}}));
}

void admin::handle(const msg::node_registered& registered, turn& current) {
  const auto open = inquiries_.extract(registered.request);
  if (open.empty()) return;
  if (!registered.error.empty()) {
    reply(open.mapped().client, refusal(registered.error, 2));
    return;
  }
  handle(msg::node_added{registered.node}, current);
  current.send(to::supervisor, msg::node_added{registered.node});
  reply(open.mapped().client,
        success({{"added", registered.node.name}, {"internal_id", registered.node.id}}));
}

nlohmann::json admin::remove_node(const std::string& name, turn& current) {
  const auto node = std::ranges::find(nodes_, trim(name), &node_spec::name);
  if (node == nodes_.end()) {
    return refusal(fmt::format("no node called {} is followed", in_quotes(name)));
  }
  current.send(to::supervisor, msg::node_removed{node->id});
  auto answer = success({{"removed", node->name}});
  nodes_.erase(node);
  return answer;
}

std::optional<nlohmann::json> admin::forget_node(client_id client, const std::string& name,
                                                 turn& current) {
  const std::string bare{trim(name)};
  if (std::ranges::find(nodes_, bare, &node_spec::name) != nodes_.end()) {
    return refusal(fmt::format("{} is followed: first run 'dovetail admin node remove', and take "
                               "it out of the configuration",
                               in_quotes(bare)),
                   2);
  }
  current.send(to::store_writer,
               msg::forget_node{await(client, topic::store_change, store_deadline, current), bare});
  return std::nullopt;
}

void admin::handle(const msg::node_forgotten& forgotten, turn& current) {
  if (forgotten.was_stored) current.info("{}: forgotten", forgotten.name);
  answer(forgotten.request, admin_protocol::forgetting(forgotten.name, forgotten.was_stored));
}

nlohmann::json admin::state() const {
  return {{"commands", commands_}, {"open_questions", inquiries_.size()}};
}

std::unique_ptr<actor_logic> make_admin(const actor_setting& setting) {
  return std::make_unique<admin>(setting.plan.settings.networks,
                                 setting.world.serve_admin(setting.poster_for<admin>()));
}

}  // namespace dovetail

#include "messages/actors.hpp"

namespace dovetail {
namespace {

template <class... Messages>
bool lists(msg::list<Messages...> /*messages*/, std::size_t type) {
  return ((message::type_of<Messages> == type) || ...);
}

template <class... Messages>
std::vector<std::string> names_of(msg::list<Messages...> /*messages*/) {
  return {plain_name(typeid(Messages))...};
}

}  // namespace

bool accepts(actor_kind kind, std::size_t message_type) {
  return lists(msg::to_shell{}, message_type) ||
         boost::mp11::mp_with_index<actor_kinds>(static_cast<std::size_t>(kind), [&](auto index) {
           return lists(boost::mp11::mp_at<msg::interfaces, decltype(index)>{}, message_type);
         });
}

const std::string& message_name(std::size_t message_type) {
  static const auto names = names_of(msg::all{});
  return names.at(message_type);
}

}  // namespace dovetail

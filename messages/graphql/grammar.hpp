#pragma once

// The executable part of the GraphQL grammar. One token decides every choice, so once a
// construct has begun the rest of it is `expected`, and the parser never backtracks far.

#include <fmt/format.h>

#include <tao/pegtl.hpp>

#include "messages/graphql/error.hpp"
#include "messages/graphql/limits.hpp"

namespace dovetail::graphql::grammar {

namespace peg = tao::pegtl;
using peg::at, peg::not_at, peg::one, peg::opt, peg::plus, peg::seq, peg::sor, peg::star;

struct input : peg::memory_input<peg::tracking_mode::lazy> {
  explicit input(std::string_view text) : memory_input{text.data(), text.size(), ""} {}
  int depth = 0;
  std::size_t tokens = 0;
};

template <std::size_t size>
struct phrase {
  constexpr phrase(const char (&words)[size]) { std::copy_n(words, size, text); }
  char text[size]{};
};

template <typename rule>
struct leaf {
  using rule_t = rule;
  using subs_t = peg::empty_list;
};

template <phrase what>
struct complaint : leaf<complaint<what>> {
  static bool match(input& in) {
    const auto place = in.position();
    throw error{code::validation_failed,
                fmt::format("not a valid graphql query: expected {} at line {}, column {}",
                            what.text, place.line, place.column)};
  }
};

template <int step>
struct nesting : leaf<nesting<step>> {
  static bool match(input& in) {
    in.depth += step;
    if (in.depth <= limits::depth) return true;
    throw error{code::limit_exceeded,
                fmt::format("the query is nested more than {} deep", limits::depth)};
  }
};

struct counted : leaf<counted> {
  static bool match(input& in) {
    if (++in.tokens <= limits::tokens) return true;
    throw error{code::limit_exceeded,
                fmt::format("the query has more than {} tokens", limits::tokens)};
  }
};

// clang-format off
template <typename rule, phrase what> struct expected : sor<rule, complaint<what>> {};

struct comment : seq<one<'#'>, star<peg::not_one<'\n', '\r'>>> {};
struct ignored : star<sor<one<' ', '\t', '\n', '\r', ','>, comment, peg::utf8::bom>> {};
template <typename rule> struct token : seq<rule, counted, ignored> {};
template <char c> struct mark : token<one<c>> {};
template <char open, typename inside, char close, phrase what>
struct bracketed : seq<mark<open>, nesting<1>, inside, expected<mark<close>, what>, nesting<-1>> {};
template <typename rule, phrase what> struct some : seq<expected<rule, what>, star<rule>> {};

struct name : peg::identifier {};
struct required_name : expected<token<name>, "a name"> {};
struct colon : expected<mark<':'>, "':'"> {};
struct on : TAO_PEGTL_KEYWORD("on") {};

struct digits : plus<peg::digit> {};
struct whole : seq<opt<one<'-'>>, sor<one<'0'>, digits>> {};
struct exponent : seq<one<'e', 'E'>, opt<one<'+', '-'>>, digits> {};
struct number_end : expected<not_at<sor<peg::identifier_other, one<'.'>>>, "the number to end"> {};
struct floating : seq<whole, sor<seq<one<'.'>, digits, opt<exponent>>, exponent>, number_end> {};
struct integer : seq<whole, number_end> {};

struct code_point : sor<seq<one<'{'>, peg::rep_min_max<1, 8, peg::xdigit>, one<'}'>>,
                        peg::rep<4, peg::xdigit>> {};
struct escape : seq<one<'\\'>, expected<sor<one<'"', '\\', '/', 'b', 'f', 'n', 'r', 't'>,
                                            seq<one<'u'>, code_point>>,
                                        "an escape (a backslash itself is written twice)">> {};
struct line_string : seq<one<'"'>, star<sor<escape, peg::utf8::not_one<'"', '\n', '\r'>>>,
                         expected<one<'"'>, "the string to end">> {};
struct fence : peg::three<'"'> {};
struct block_string : seq<fence, star<sor<seq<one<'\\'>, fence>, seq<not_at<fence>, peg::utf8::any>>>,
                          expected<fence, "the string to end">> {};
struct text : sor<block_string, line_string> {};

struct value;
struct required_value : expected<value, "a value"> {};
struct variable : seq<mark<'$'>, required_name> {};
struct member : seq<token<name>, colon, required_value> {};
struct list : bracketed<'[', star<value>, ']', "a value or ']'"> {};
struct object : bracketed<'{', star<member>, '}', "a name or '}'"> {};
struct value : sor<variable, list, object, token<sor<text, floating, integer, name>>> {};

struct arguments : bracketed<'(', some<member, "an argument">, ')', "an argument or ')'"> {};
struct annotation : seq<mark<'@'>, required_name, opt<arguments>> {};
struct annotations : star<annotation> {};

struct selection_set;
struct required_selections : expected<selection_set, "'{'"> {};
struct field : seq<token<name>, opt<mark<':'>, required_name>, opt<arguments>, annotations,
                   opt<selection_set>> {};
struct condition : seq<token<on>, required_name> {};
struct spread : seq<not_at<on>, token<name>, annotations> {};
struct inline_fragment : seq<opt<condition>, annotations, required_selections> {};
struct selected : sor<field, seq<token<peg::ellipsis>, sor<spread, inline_fragment>>> {};
struct selection_set : bracketed<'{', some<selected, "a field">, '}', "a field or '}'"> {};

struct bang : one<'!'> {};
struct type : seq<expected<sor<token<name>, bracketed<'[', type, ']', "']'">>, "a type">,
                  opt<token<bang>>> {};
struct description : token<text> {};
struct fallback : seq<mark<'='>, required_value> {};
struct declaration : seq<opt<description>, variable, colon, type, opt<fallback>, annotations> {};
struct declarations : bracketed<'(', some<declaration, "a variable">, ')', "a variable or ')'"> {};

struct operation_kind : sor<TAO_PEGTL_KEYWORD("query"), TAO_PEGTL_KEYWORD("mutation"),
                            TAO_PEGTL_KEYWORD("subscription")> {};
struct operation : sor<selection_set,
                       seq<opt<description>, token<operation_kind>, opt<token<name>>,
                           opt<declarations>, annotations, required_selections>> {};
struct fragment : seq<opt<description>, token<TAO_PEGTL_KEYWORD("fragment")>,
                      expected<not_at<on>, "a name">, required_name, expected<condition, "'on'">,
                      annotations, required_selections> {};
struct whole_document : seq<ignored, star<sor<operation, fragment>>,
                            expected<peg::eof, "an operation or a fragment">> {};
// clang-format on

}  // namespace dovetail::graphql::grammar

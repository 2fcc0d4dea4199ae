// The algorithms that copy, fill and rearrange.
#pragma once

#include <__ipu/search.h>

namespace std {

template <class It, class Out, class F> constexpr Out transform(It first, It last, Out out, F f) {
  for (; first != last; ++first, ++out)
    *out = f(*first);
  return out;
}
template <class A, class B, class Out, class F>
constexpr Out transform(A a, A last, B b, Out out, F f) {
  for (; a != last; ++a, ++b, ++out)
    *out = f(*a, *b);
  return out;
}
template <class It, class Out, class Test>
constexpr Out copy_if(It first, It last, Out out, Test test) {
  for (; first != last; ++first)
    if (test(*first))
      *out = *first, ++out;
  return out;
}
template <class It, class Out> constexpr Out copy(It first, It last, Out out) {
  return std::copy_if(first, last, out, [](auto &&) { return true; });
}
template <class It, class Count, class Out> constexpr Out copy_n(It first, Count count, Out out) {
  for (; count > 0; --count, ++first, ++out)
    *out = *first;
  return out;
}
template <class It, class Out> constexpr Out copy_backward(It first, It last, Out end) {
  while (last != first)
    *--end = *--last;
  return end;
}
template <class It, class Out> constexpr Out move(It first, It last, Out out) {
  for (; first != last; ++first, ++out)
    *out = std::move(*first);
  return out;
}
template <class It, class Out> constexpr Out move_backward(It first, It last, Out end) {
  while (last != first)
    *--end = std::move(*--last);
  return end;
}
template <class It, class Out> constexpr Out reverse_copy(It first, It last, Out out) {
  return std::copy(reverse_iterator<It>(last), reverse_iterator<It>(first), out);
}

template <class It, class F> constexpr void generate(It first, It last, F f) {
  for (; first != last; ++first)
    *first = f();
}
template <class It, class Count, class F> constexpr It generate_n(It first, Count count, F f) {
  for (; count > 0; --count, ++first)
    *first = f();
  return first;
}
template <class It, class T> constexpr void fill(It first, It last, const T &value) {
  std::generate(first, last, [&]() -> const T & { return value; });
}
template <class It, class Count, class T> constexpr It fill_n(It first, Count count, const T &value) {
  return std::generate_n(first, count, [&]() -> const T & { return value; });
}
template <class It, class Test, class T>
constexpr void replace_if(It first, It last, Test test, const T &value) {
  for (; first != last; ++first)
    if (test(*first))
      *first = value;
}
template <class It, class T> constexpr void replace(It first, It last, const T &old, const T &value) {
  std::replace_if(first, last, [&](auto &&item) { return item == old; }, value);
}

template <class It, class Test> constexpr It remove_if(It first, It last, Test test) {
  It out = first = std::find_if(first, last, test);
  if (first != last)
    while (++first != last)
      if (!test(*first))
        *out = std::move(*first), ++out;
  return out;
}
template <class It, class T> constexpr It remove(It first, It last, const T &value) {
  return std::remove_if(first, last, [&](auto &&item) { return item == value; });
}
template <class It, class Equal = __equal> constexpr It unique(It first, It last, Equal equal = {}) {
  if (first == last)
    return last;
  It kept = first;
  while (++first != last)
    if (!equal(*kept, *first) && ++kept != first)
      *kept = std::move(*first);
  return ++kept;
}

template <class A, class B> __IPU_INLINE constexpr void iter_swap(A a, B b) { swap(*a, *b); }
template <class A, class B> constexpr B swap_ranges(A a, A last, B b) {
  for (; a != last; ++a, ++b)
    std::iter_swap(a, b);
  return b;
}
template <class It> constexpr void reverse(It first, It last) {
  for (; first != last && first != --last; ++first)
    std::iter_swap(first, last);
}
template <class It> constexpr It rotate(It first, It middle, It last) {
  std::reverse(first, middle);
  std::reverse(middle, last);
  std::reverse(first, last);
  return std::next(first, std::distance(middle, last));
}
template <class It, class Test> constexpr It partition(It first, It last, Test test) {
  It out = first;
  for (; first != last; ++first)
    if (test(*first))
      std::iter_swap(first, out), ++out;
  return out;
}

} // namespace std

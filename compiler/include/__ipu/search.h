// The algorithms that change nothing.
#pragma once

#include <iterator>

namespace std {

struct __less {
  template <class A, class B> __IPU_INLINE constexpr bool operator()(const A &a, const B &b) const {
    return a < b;
  }
};
struct __equal {
  template <class A, class B> __IPU_INLINE constexpr bool operator()(const A &a, const B &b) const {
    return a == b;
  }
};

template <class It, class Test> constexpr It find_if(It first, It last, Test test) {
  while (first != last && !test(*first))
    ++first;
  return first;
}
template <class It, class Test> constexpr It find_if_not(It first, It last, Test test) {
  return std::find_if(first, last, [&](auto &&item) { return !test(item); });
}
template <class It, class T> constexpr It find(It first, It last, const T &value) {
  return std::find_if(first, last, [&](auto &&item) { return item == value; });
}
template <class It, class Test> constexpr bool all_of(It first, It last, Test test) {
  return std::find_if_not(first, last, test) == last;
}
template <class It, class Test> constexpr bool any_of(It first, It last, Test test) {
  return std::find_if(first, last, test) != last;
}
template <class It, class Test> constexpr bool none_of(It first, It last, Test test) {
  return !std::any_of(first, last, test);
}
template <class It, class F> constexpr F for_each(It first, It last, F f) {
  for (; first != last; ++first)
    f(*first);
  return f;
}
template <class It, class Test> constexpr ptrdiff_t count_if(It first, It last, Test test) {
  ptrdiff_t count = 0;
  for (; first != last; ++first)
    count += bool(test(*first));
  return count;
}
template <class It, class T> constexpr ptrdiff_t count(It first, It last, const T &value) {
  return std::count_if(first, last, [&](auto &&item) { return item == value; });
}
template <class It, class Equal = __equal>
constexpr It adjacent_find(It first, It last, Equal equal = {}) {
  if (first != last)
    for (It next = first; ++next != last; first = next)
      if (equal(*first, *next))
        return first;
  return last;
}

template <class A, class B, class Equal = __equal>
constexpr pair<A, B> mismatch(A a, A last, B b, Equal equal = {}) {
  while (a != last && equal(*a, *b))
    ++a, ++b;
  return {a, b};
}
template <class A, class B, class Equal = __equal>
constexpr pair<A, B> mismatch(A a, A lastA, B b, B lastB, Equal equal = {}) {
  while (a != lastA && b != lastB && equal(*a, *b))
    ++a, ++b;
  return {a, b};
}
template <class A, class B, class Equal = __equal>
constexpr bool equal(A a, A last, B b, Equal equal = {}) {
  return std::mismatch(a, last, b, equal).first == last;
}
template <class A, class B, class Equal = __equal>
constexpr bool equal(A a, A lastA, B b, B lastB, Equal equal = {}) {
  return std::mismatch(a, lastA, b, lastB, equal) == pair(lastA, lastB);
}
template <class A, class B, class Equal = __equal>
constexpr A search(A first, A last, B b, B lastB, Equal equal = {}) {
  while (first != last && std::mismatch(first, last, b, lastB, equal).second != lastB)
    ++first;
  return first;
}
template <class A, class B, class Less = __less>
constexpr bool lexicographical_compare(A a, A lastA, B b, B lastB, Less less = {}) {
  for (; a != lastA && b != lastB; ++a, ++b)
    if (less(*a, *b) || less(*b, *a))
      return less(*a, *b);
  return b != lastB;
}

template <class It, class Less = __less>
constexpr It min_element(It first, It last, Less less = {}) {
  It best = first;
  for (; first != last; ++first)
    if (less(*first, *best))
      best = first;
  return best;
}
template <class It, class Less = __less>
constexpr It max_element(It first, It last, Less less = {}) {
  return std::min_element(first, last, [&](auto &&a, auto &&b) { return less(b, a); });
}
// The greatest is the last of its equals.
template <class It, class Less = __less>
constexpr pair<It, It> minmax_element(It first, It last, Less less = {}) {
  return {std::min_element(first, last, less),
          std::min_element(first, last, [&](auto &&a, auto &&b) { return !less(a, b); })};
}

template <class T, class Less = __less>
__IPU_INLINE constexpr const T &min(const T &a, const T &b, Less less = {}) {
  return less(b, a) ? b : a;
}
template <class T, class Less = __less>
__IPU_INLINE constexpr const T &max(const T &a, const T &b, Less less = {}) {
  return less(a, b) ? b : a;
}
template <class T, class Less = __less>
__IPU_INLINE constexpr const T &clamp(const T &value, const T &low, const T &high, Less less = {}) {
  return less(value, low) ? low : less(high, value) ? high : value;
}
template <class T, class Less = __less>
__IPU_INLINE constexpr pair<const T &, const T &> minmax(const T &a, const T &b, Less less = {}) {
  if (less(b, a))
    return {b, a};
  return {a, b};
}
template <class T, class Less = __less> constexpr T min(initializer_list<T> items, Less less = {}) {
  return *std::min_element(items.begin(), items.end(), less);
}
template <class T, class Less = __less> constexpr T max(initializer_list<T> items, Less less = {}) {
  return *std::max_element(items.begin(), items.end(), less);
}
template <class T, class Less = __less>
constexpr pair<T, T> minmax(initializer_list<T> items, Less less = {}) {
  auto found = std::minmax_element(items.begin(), items.end(), less);
  return {*found.first, *found.second};
}

template <class It, class Test> constexpr It partition_point(It first, It last, Test test) {
  for (size_t count = std::distance(first, last); count != 0;) {
    It middle = std::next(first, count / 2);
    if (test(*middle)) {
      first = ++middle;
      --count;
    }
    count /= 2;
  }
  return first;
}
template <class It, class T, class Less = __less>
constexpr It lower_bound(It first, It last, const T &value, Less less = {}) {
  return std::partition_point(first, last, [&](auto &&item) { return less(item, value); });
}
template <class It, class T, class Less = __less>
constexpr It upper_bound(It first, It last, const T &value, Less less = {}) {
  return std::partition_point(first, last, [&](auto &&item) { return !less(value, item); });
}
template <class It, class T, class Less = __less>
constexpr pair<It, It> equal_range(It first, It last, const T &value, Less less = {}) {
  return {std::lower_bound(first, last, value, less), std::upper_bound(first, last, value, less)};
}
template <class It, class T, class Less = __less>
constexpr bool binary_search(It first, It last, const T &value, Less less = {}) {
  first = std::lower_bound(first, last, value, less);
  return first != last && !less(value, *first);
}
template <class It, class Less = __less> constexpr bool is_sorted(It first, It last, Less less = {}) {
  return std::adjacent_find(first, last, [&](auto &&a, auto &&b) { return less(b, a); }) == last;
}

} // namespace std

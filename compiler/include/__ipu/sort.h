// The algorithms of heaps and of sorting.
#pragma once

#include <__ipu/sequence.h>

namespace std {

template <class It, class Less>
constexpr void __sift_down(It heap, ptrdiff_t size, ptrdiff_t at, Less &less) {
  for (ptrdiff_t child = 0; (child = 2 * at + 1) < size; at = child) {
    if (child + 1 < size && less(heap[child], heap[child + 1]))
      ++child;
    if (!less(heap[at], heap[child]))
      return;
    std::iter_swap(heap + at, heap + child);
  }
}
template <class It, class Less = __less>
constexpr void push_heap(It first, It last, Less less = {}) {
  for (ptrdiff_t at = last - first - 1; at > 0 && less(first[(at - 1) / 2], first[at]);
       at = (at - 1) / 2)
    std::iter_swap(first + (at - 1) / 2, first + at);
}
template <class It, class Less = __less> constexpr void pop_heap(It first, It last, Less less = {}) {
  std::iter_swap(first, --last);
  std::__sift_down(first, last - first, 0, less);
}
template <class It, class Less = __less>
constexpr void make_heap(It first, It last, Less less = {}) {
  for (ptrdiff_t at = (last - first) / 2; at-- > 0;)
    std::__sift_down(first, last - first, at, less);
}
template <class It, class Less = __less>
constexpr void sort_heap(It first, It last, Less less = {}) {
  for (; last - first > 1; --last)
    std::pop_heap(first, last, less);
}

template <class It, class Less = __less>
constexpr void partial_sort(It first, It middle, It last, Less less = {}) {
  if (first == middle)
    return;
  std::make_heap(first, middle, less);
  for (It other = middle; other != last; ++other)
    if (less(*other, *first)) {
      std::iter_swap(other, first);
      std::__sift_down(first, middle - first, 0, less);
    }
  std::sort_heap(first, middle, less);
}
template <class It, class Less = __less> constexpr void sort(It first, It last, Less less = {}) {
  std::partial_sort(first, last, last, less);
}
template <class It, class Less = __less>
constexpr void nth_element(It first, It nth, It last, Less less = {}) {
  if (nth != last)
    std::partial_sort(first, nth + 1, last, less);
}

// By insertion, so the number of moves is quadratic.
template <class It, class Less = __less>
constexpr void stable_sort(It first, It last, Less less = {}) {
  for (It next = first; next != last; ++next) {
    auto value = std::move(*next);
    It place = std::upper_bound(first, next, value, less);
    std::move_backward(place, next, next + 1);
    *place = std::move(value);
  }
}

template <class A, class B, class Out, class Less = __less>
constexpr Out merge(A a, A lastA, B b, B lastB, Out out, Less less = {}) {
  for (; a != lastA && b != lastB; ++out)
    if (less(*b, *a))
      *out = *b, ++b;
    else
      *out = *a, ++a;
  return std::copy(b, lastB, std::copy(a, lastA, out));
}

} // namespace std

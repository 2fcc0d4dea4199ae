// The bits of each layout of a field, and the ranges that they stand for.
#pragma once

#include <poplar/VectorLayout.hpp>

namespace poplar::__ipu {

inline constexpr bool isMk1 = __IPU_ARCH_VERSION__ == 1;

template <class T, unsigned MinAlign>
inline constexpr unsigned alignment = MinAlign > alignof(T) ? MinAlign : alignof(T);

template <unsigned Align, class T> __IPU_INLINE T *aligned(T *pointer) {
  if constexpr (Align > alignof(T))
    return static_cast<T *>(__builtin_assume_aligned(pointer, Align));
  else
    return pointer;
}

constexpr VectorLayout resolve(VectorLayout layout, unsigned align) {
  if (layout != VectorLayout::COMPACT_PTR)
    return layout;
  if (!isMk1 || align < 4)
    return VectorLayout::ONE_PTR;
  return align == 4 ? VectorLayout::SCALED_PTR32 : VectorLayout::SCALED_PTR64;
}

template <class T, VectorLayout> struct Record;

template <class T> struct Record<T, VectorLayout::SPAN> {
  T *pointer_;
  unsigned count_;
  __IPU_INLINE T *address() const { return pointer_; }
  __IPU_INLINE unsigned count() const { return count_; }
};

template <class T> struct Record<T, VectorLayout::SHORT_SPAN> {
  unsigned bits_;
  __IPU_INLINE T *address() const { return reinterpret_cast<T *>(bits_ & 0xfffff); }
  __IPU_INLINE unsigned count() const { return bits_ >> 20; }
};

template <class T> struct Record<T, VectorLayout::ONE_PTR> {
  T *pointer_;
  __IPU_INLINE T *address() const { return pointer_; }
};

template <class T, unsigned Shift, unsigned Base> struct Scaled {
  unsigned short bits_;
  __IPU_INLINE T *address() const {
    return aligned<1u << Shift>(reinterpret_cast<T *>(Base + (unsigned(bits_) << Shift)));
  }
};

template <class T> struct Record<T, VectorLayout::SCALED_PTR32> : Scaled<T, 2, 0x40000> {};
template <class T> struct Record<T, VectorLayout::SCALED_PTR64> : Scaled<T, 3, 0> {};
template <class T> struct Record<T, VectorLayout::SCALED_PTR128> : Scaled<T, 4, 0> {};

// Elements that lie side by side.
template <class T, VectorLayout Layout, unsigned MinAlign> struct Range {
  using value_type = T;
  using size_type = unsigned;
  using reference = T &;
  using const_reference = const T &;
  using iterator = T *;
  using const_iterator = const T *;

  Record<T, resolve(Layout, alignment<T, MinAlign>)> record_;

  __IPU_INLINE T *data() const { return aligned<MinAlign>(record_.address()); }
  __IPU_INLINE unsigned size() const {
    static_assert(Layout == VectorLayout::SPAN || Layout == VectorLayout::SHORT_SPAN,
                  "only a SPAN or a SHORT_SPAN knows its size");
    return record_.count();
  }
  __IPU_INLINE bool empty() const { return size() == 0; }
  __IPU_INLINE T *begin() const { return data(); }
  __IPU_INLINE T *end() const { return data() + size(); }
  __IPU_INLINE const T *cbegin() const { return begin(); }
  __IPU_INLINE const T *cend() const { return end(); }
  __IPU_INLINE T &operator[](unsigned index) const { return data()[index]; }
  __IPU_INLINE T &front() const { return *data(); }
  __IPU_INLINE T &back() const { return end()[-1]; }
};

// A base address and a table. An entry has a row's offset in its low bits, and its size above them.
template <bool IsDeltaN> struct ListRecord {
  unsigned base_, table_;
  __IPU_INLINE unsigned base() const { return base_ & 0xffffff; }
  __IPU_INLINE const unsigned *table() const {
    return reinterpret_cast<const unsigned *>(table_ & 0xffffff);
  }
  __IPU_INLINE unsigned count() const { return base_ >> 24 << 8 | table_ >> 24; }
};

// The next field may start at byte 6, which C++ allows only if the record is aligned to 2.
template <> struct ListRecord<true> {
  __attribute__((__packed__)) unsigned base_;
  Record<const unsigned, VectorLayout::SCALED_PTR32> table_;
  __IPU_INLINE unsigned base() const { return base_ & 0xfffff; }
  __IPU_INLINE const unsigned *table() const { return table_.address(); }
  __IPU_INLINE unsigned count() const { return base_ >> 20; }
};

// Rows of different sizes.
template <class T, VectorListLayout Layout, unsigned MinAlign> struct List {
  static constexpr bool isDeltaN =
      Layout == VectorListLayout::DELTAN || (Layout == VectorListLayout::COMPACT_DELTAN && isMk1);
  using value_type = Range<T, VectorLayout::SPAN, MinAlign>;

  ListRecord<isDeltaN> record_;

  struct iterator {
    const List *list;
    unsigned index;
    __IPU_INLINE value_type operator*() const { return (*list)[index]; }
    __IPU_INLINE iterator &operator++() { return ++index, *this; }
    __IPU_INLINE iterator operator++(int) { return {list, index++}; }
    __IPU_INLINE bool operator==(iterator other) const { return index == other.index; }
    __IPU_INLINE bool operator!=(iterator other) const { return index != other.index; }
  };

  __IPU_INLINE unsigned size() const { return record_.count(); }
  __IPU_INLINE bool empty() const { return size() == 0; }
  __IPU_INLINE iterator begin() const { return {this, 0}; }
  __IPU_INLINE iterator end() const { return {this, size()}; }
  __IPU_INLINE value_type operator[](unsigned index) const {
    constexpr unsigned shift = isDeltaN ? 0 : __builtin_ctz(alignment<T, MinAlign>);
    constexpr unsigned bits = isDeltaN ? 18 : 21 - shift;
    unsigned entry = record_.table()[index];
    unsigned offset = (entry & ((1u << bits) - 1)) << shift;
    return {{reinterpret_cast<T *>(record_.base() + offset), entry >> bits}};
  }
};

// One element.
template <class T> struct Single {
  using value_type = T;

  T *pointer_;

  __IPU_INLINE T &operator*() const { return *pointer_; }
  __IPU_INLINE T *operator->() const { return pointer_; }
  __IPU_INLINE operator T &() const { return *pointer_; }
};

} // namespace poplar::__ipu

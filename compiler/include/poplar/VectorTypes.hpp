// The types of a vertex's fields.
#pragma once

#include <__ipu/records.h>
#include <ipudef.h>
#include <poplar/AvailableVTypes.h>

// The format of a tensor of quarters in bit 7, and its scale in bits 5 to 0.
using MetadataType = unsigned char;

namespace poplar {

using ::MetadataType;

template <class T> struct Input;
template <class T> struct Output;
template <class T> struct InOut;
template <class T, VectorLayout = VectorLayout::SPAN, unsigned MinAlign = 1,
          bool Interleaved = false>
struct Vector;
template <class T, VectorListLayout, unsigned MinAlign = 1, bool Interleaved = false>
struct VectorList;

namespace __ipu {

// Some code takes mutable pointers to its inputs.
#ifdef IPU_MUTABLE_INPUTS
template <class T> using ReadOnly = T;
#else
template <class T> using ReadOnly = const T;
#endif

// A field of quarters: the usual record, and then a pointer to the metadata.
template <class Data, class Metadata> struct WithMetadata : Data {
  using Bare = Data;
  Metadata *metadata;
  __IPU_INLINE Metadata *getMetadata() const { return metadata; }
};

// The base of a field whose elements are `T`.
template <class Data, class T> struct Field {
  using type = Data;
};
template <class Data> struct Field<Data, quarter> {
  using type = WithMetadata<Data, MetadataType>;
};
template <class Data> struct Field<Data, const quarter> {
  using type = WithMetadata<Data, const MetadataType>;
};

template <class T> using ScalarField = typename Field<Single<T>, T>::type;
template <class T, VectorLayout Layout, unsigned MinAlign>
using VectorField = typename Field<Range<T, Layout, MinAlign>, T>::type;
template <class T, VectorListLayout Layout, unsigned MinAlign>
using ListField = typename Field<List<T, Layout, MinAlign>, T>::type;

// The entry that stands for an edge in a table. The rows of a field of quarters share one pointer to
// the metadata, so their entries are bare records.
template <class Edge, class = void> struct Bare {
  using type = Edge;
};
template <class Edge> struct Bare<Edge, decltype(void(&Edge::metadata))> {
  using type = typename Edge::Bare;
};

// The base of a `Vector`: a table of values, or a table of edges, which is aligned to a word.
template <class T, VectorLayout Layout, unsigned MinAlign> struct Table {
  using type = VectorField<T, Layout, MinAlign>;
};
template <class Edge, VectorLayout Layout, unsigned MinAlign> struct EdgeTable {
  using Entry = typename Bare<Edge>::type;
  using type = typename Field<Range<Entry, Layout, alignment<unsigned, MinAlign>>,
                              typename Edge::value_type>::type;
};

#define __IPU_TABLE_OF(EDGE)                                                                       \
  template <class T, VectorLayout Layout, unsigned MinAlign>                                       \
  struct Table<EDGE<T>, Layout, MinAlign> : EdgeTable<EDGE<T>, Layout, MinAlign> {};
__IPU_TABLE_OF(Input)
__IPU_TABLE_OF(Output)
__IPU_TABLE_OF(InOut)

} // namespace __ipu

template <class T, VectorLayout Layout, unsigned MinAlign, bool Interleaved>
struct Vector : __ipu::Table<T, Layout, MinAlign>::type {};

template <class T, VectorListLayout Layout, unsigned MinAlign, bool Interleaved>
struct VectorList : __ipu::ListField<T, Layout, MinAlign> {};

template <class T> struct Input : __ipu::ScalarField<__ipu::ReadOnly<T>> {};

template <class T> struct Output : __ipu::ScalarField<T> {
  __IPU_INLINE T &operator=(const T &value) const { return **this = value; }
};

template <class T> struct InOut : __ipu::ScalarField<T> {
  __IPU_INLINE T &operator=(const T &value) const { return **this = value; }
};

#define __IPU_EDGE(EDGE, ELEMENT)                                                                  \
  template <class T, VectorLayout Layout, unsigned MinAlign, bool Interleaved>                     \
  struct EDGE<Vector<T, Layout, MinAlign, Interleaved>>                                            \
      : __ipu::VectorField<ELEMENT, Layout, MinAlign> {                                            \
    __IPU_INLINE const EDGE &operator*() const { return *this; }                                   \
    __IPU_INLINE const EDGE *operator->() const { return this; }                                   \
  };                                                                                               \
  template <class T, VectorListLayout Layout, unsigned MinAlign, bool Interleaved>                 \
  struct EDGE<VectorList<T, Layout, MinAlign, Interleaved>>                                        \
      : __ipu::ListField<ELEMENT, Layout, MinAlign> {                                              \
    __IPU_INLINE const EDGE &operator*() const { return *this; }                                   \
    __IPU_INLINE const EDGE *operator->() const { return this; }                                   \
  };
__IPU_EDGE(Input, __ipu::ReadOnly<T>)
__IPU_EDGE(Output, T)
__IPU_EDGE(InOut, T)

} // namespace poplar

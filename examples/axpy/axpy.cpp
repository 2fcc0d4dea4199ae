// The class of axpy.S. `ipu init axpy.S axpy.cpp -o mine.toml` reads the fields from it.
#include <poplar/Vertex.hpp>

using namespace poplar;

class Axpy : public MultiVertex {
public:
  Input<Vector<float, VectorLayout::ONE_PTR, 8>> x;
  InOut<Vector<float, VectorLayout::SPAN, 8>> y;
  float a;

  bool compute(unsigned worker);
};

# The CUDA-aware stack. scripts/quickstart and scripts/test install it into .deps/conda.
name: gpupath
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openmpi>=5.0.8 # without the bound, the solver takes 4.1
  - ucx>=1.20
  - libhwloc
  - yaml-cpp
  - cli11
  - nlohmann_json
  - simdjson
  - libboost-headers
  - fmt
  - gtest
  - gmock
  - rapidcheck
  - cuda-version=12.9
  - cuda-cudart-dev
  - cuda-driver-dev
  - cuda-nvml-dev
  - cuda-nvcc
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - pkg-config
  - patchelf
  - pytest
  - jsonschema
  - pyyaml
  - selenium

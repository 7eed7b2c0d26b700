#include "mpi/runtime.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <mpi.h>
#include <ucp/api/ucp.h>
// Needs mpi.h first.
#include <mpi-ext.h>

#include <array>
#include <cstdlib>

#include "core/text.hpp"

namespace gpupath::mpi {
namespace {

static_assert(MPI_SUCCESS == 0);

/// From the UCX that MPI has loaded, if it has. Linking one could put a different UCX under MPI.
template <typename Function>
Function* ucx_function(const char* symbol) {
  static void* const library = ::dlopen("libucp.so.0", RTLD_LAZY);
  return library != nullptr ? reinterpret_cast<Function*>(::dlsym(library, symbol)) : nullptr;
}

bool mpi_has_cuda() {
#if defined(MPIX_CUDA_AWARE_SUPPORT)
  return MPIX_Query_cuda_support() != 0;
#else
  return false;
#endif
}

/// Asks a context made with the same settings as MPI's, since UCX_TLS can switch CUDA off.
bool ucx_has_cuda() {
  auto* const init = ucx_function<decltype(ucp_init_version)>("ucp_init_version");
  auto* const query = ucx_function<decltype(ucp_context_query)>("ucp_context_query");
  auto* const cleanup = ucx_function<decltype(ucp_cleanup)>("ucp_cleanup");
  if (init == nullptr || query == nullptr || cleanup == nullptr) return false;

  ucp_params_t parameters{};
  parameters.field_mask = UCP_PARAM_FIELD_FEATURES;
  parameters.features = UCP_FEATURE_TAG;
  ucp_context_h context = nullptr;
  if (init(UCP_API_MAJOR, UCP_API_MINOR, &parameters, nullptr, &context) != UCS_OK) return false;
  ucp_context_attr_t attributes{};
  attributes.field_mask = UCP_ATTR_FIELD_MEMORY_TYPES;
  const bool answered = query(context, &attributes) == UCS_OK;
  cleanup(context);
  return answered && (attributes.memory_types & (1U << UCS_MEMORY_TYPE_CUDA)) != 0;
}

}  // namespace

void throw_failure(int code, const char* call) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  throw MpiError(fmt::format("{} failed: {}", call, text.data()));
}

Runtime::Runtime() {
#if !defined(MPIX_CUDA_AWARE_SUPPORT) || !MPIX_CUDA_AWARE_SUPPORT
  // An Open MPI 4 that was built without CUDA crashes when it is asked for it.
  ::unsetenv("OMPI_MCA_opal_cuda_support");
#endif
  // Only this thread calls MPI. Asking for MPI_THREAD_FUNNELED would turn on Open MPI's atomics,
  // which slow small messages and which OSU runs without.
  check(MPI_Init(nullptr, nullptr), "MPI_Init");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
}

Runtime::~Runtime() {
  MPI_Finalize();
}

void Runtime::abort(ExitStatus status) {
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status));
  std::_Exit(static_cast<int>(status));
}

std::string gpu_memory_obstacle() {
  if (!mpi_has_cuda()) {
    return "this Open MPI is not CUDA-aware; build gpupath against one configured --with-cuda";
  }
  if (!ucx_has_cuda()) {
    return "this UCX cannot take GPU memory; it must be built --with-cuda, and UCX_TLS must allow "
           "cuda_copy";
  }
  return {};
}

Environment library_versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  Environment versions{{"mpi", split(text.data(), ',').front()}};
  if (auto* ucx = ucx_function<decltype(ucp_get_version_string)>("ucp_get_version_string")) {
    versions["ucx"] = ucx();
  }
  return versions;
}

}  // namespace gpupath::mpi

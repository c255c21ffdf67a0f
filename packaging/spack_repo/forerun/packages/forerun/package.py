"""Builds Forerun from the checkout that holds this recipe."""

from pathlib import Path

from spack.package import depends_on, license, variant, version, when
from spack_repo.builtin.build_systems.cmake import CMakePackage

CHECKOUT = Path(__file__).resolve().parents[5]


class Forerun(CMakePackage):
    """Records an unmodified parallel job, says what holds it back, and predicts what a fix,
    file system, network or scale would buy."""

    git = CHECKOUT.as_uri()

    license("BSD-3-Clause")
    version("main", branch="main")

    variant("otf2", default=True, description="Read and write OTF2")
    variant("fit", default=True, description="Build `fit` and `probe`")
    variant("tasks", default=True, description="Build the task runtime and the demo")
    variant("ucx", default=False, when="+tasks", description="Let tasks talk through UCX")
    variant("cuda", default=False, description="Record CUDA")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("uthash", type="build")
    depends_on("elfutils")
    depends_on("hwloc@2:")
    depends_on("jansson@2.13:")
    depends_on("zlib-api")
    depends_on("zstd")
    depends_on("otf2@3:", when="+otf2")
    depends_on("openblas", when="+fit")
    depends_on("ucx", when="+ucx")
    depends_on("cuda@11.6:", when="+cuda")
    with when("+tasks"):
        depends_on("mpi")
        depends_on("metis")
        depends_on("openblas")
        depends_on("openssl")
        depends_on("suite-sparse")

    def cmake_args(self) -> list[str]:
        """Keeps the build from taking what the host has and the spec lacks."""
        libraries = {
            "otf2": "otf2",
            "fit": "lapacke",
            "tasks": "mpi",
            "ucx": "ucx",
            "cuda": "cupti;cudart",
        }
        without = [name for key, name in libraries.items() if not self.spec.satisfies(f"+{key}")]
        return [
            self.define("FORERUN_TESTS", False),
            self.define("FORERUN_WITHOUT", ";".join(["opencl", "starpu", "zydis", *without])),
        ]

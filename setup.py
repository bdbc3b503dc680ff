"""Compiles ext/. Every compiler flag is here, and every intrinsic is in ext/common/shims.h."""

import os
import shutil
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

PACKAGE = "_tavern_ext"
SOURCES = Path("ext")
BUILD = Path("build")

FLAGS = ["-O3", "-g0", "-fno-strict-aliasing", "-Wno-sign-compare"]
LINK_FLAGS = []
VARIANTS = {"portable": []}
if sysconfig.get_platform().endswith("x86_64") and "arm64" not in os.environ.get("ARCHFLAGS", ""):
    VARIANTS["avx2"] = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]

DIRECTIVES = {"language_level": 3, "auto_pickle": False, "binding": False, "cdivision": True}

# TAVERN_SOLVE_SANITIZE names one variant to build alone, which aborts at the first invalid memory access or
# failed precondition.
if sanitized_variant := os.environ.get("TAVERN_SOLVE_SANITIZE"):
    if sanitized_variant not in VARIANTS:
        raise SystemExit(f"TAVERN_SOLVE_SANITIZE must be {' or '.join(VARIANTS)}, not {sanitized_variant!r}.")
    VARIANTS = {sanitized_variant: VARIANTS[sanitized_variant]}
    BUILD /= "sanitized"  # or a later plain build would take these kernels as up to date
    LINK_FLAGS = ["-fsanitize=address,bounds"]
    FLAGS += [*LINK_FLAGS, "-fno-sanitize-recover=all", "-O1", "-g1", "-fno-omit-frame-pointer", "-DTAVERN_ASSERTIONS"]
    DIRECTIVES |= {"boundscheck": True, "initializedcheck": True}


def generate_c_sources() -> dict[str, str]:
    """Translate each ext/*/NAME.pyx to C once, and return the path of the C file for each NAME."""
    modules = cythonize(
        [Extension(f"{PACKAGE}.{source.stem}", [str(source)]) for source in sorted(SOURCES.glob("*/*.pyx"))],
        build_dir=str(BUILD / "cython"),
        compiler_directives=DIRECTIVES,
        include_path=[str(SOURCES)],
        nthreads=os.process_cpu_count(),
    )
    return {module.name.rpartition(".")[2]: module.sources[0] for module in modules}


def create_extensions() -> list[Extension]:
    """Create one extension for each module and variant. `cpu` selects the variant, so it is built only once."""
    extensions = []
    for name, c_source in generate_c_sources().items():
        for variant, flags in ({"": []} if name == "cpu" else VARIANTS).items():
            # Object files are named after sources, so variants that compile at once need a copy each.
            source = BUILD / "cython" / variant / f"{name}.c"
            source.parent.mkdir(exist_ok=True)
            shutil.copy2(c_source, source)
            extensions.append(
                Extension(
                    ".".join(filter(None, [PACKAGE, variant, name])),
                    [str(source)],
                    include_dirs=[str(SOURCES)],
                    depends=[str(SOURCES / "common" / "shims.h")],
                    extra_compile_args=FLAGS + flags,
                    extra_link_args=LINK_FLAGS,
                )
            )
    return extensions


class BuildKernels(build_ext):
    def finalize_options(self) -> None:
        super().finalize_options()
        self.parallel = self.parallel or True

    def copy_extensions_to_source(self) -> None:
        for variant in VARIANTS:
            (SOURCES / PACKAGE / variant).mkdir(exist_ok=True)
        super().copy_extensions_to_source()


if __name__ == "__main__":  # Cython's worker processes may import this file
    setup(
        ext_modules=create_extensions(),
        cmdclass={"build_ext": BuildKernels},
        options={"build": {"build_base": str(BUILD)}},
    )

"""The hooks, in programs that the real nvcc has built against the real runtime."""

import re

import pytest
from harness import JOBS, LIBRARY, ROOT, choices, record, run

FLAVOURS = {
    "shared": "-cudart=shared",
    "static": "-cudart=static",
    "per_thread": "-cudart=shared -default-stream=per-thread",
    "plugin": "-cudart=shared -shared -Xcompiler=-fPIC",
}
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


@pytest.fixture(scope="module", params=choices("TEST_NVCC"))
def built(request, tmp_path_factory):
    """The command for each flavour."""
    folder, toolkit = tmp_path_factory.mktemp("nvcc"), request.param
    nvcc = next(toolkit.glob("**/bin/nvcc"))
    runtime = next(toolkit.glob("**/libcudart_static.a")).resolve().parent
    (folder / "libcudart.so").symlink_to(next(runtime.glob("libcudart.so.1?")))
    source = ROOT / "tests/system/real/chevrons.cu"
    paths = [f"-L{folder}", f"-L{runtime}", f"-Xlinker=-rpath,{runtime}"]
    for name, flags in FLAVOURS.items():
        run(nvcc, "-arch=sm_80", *flags.split(), *paths, source, "-o", folder / name)
    return {
        name: [JOBS / "plugin_host"] * (name == "plugin") + [folder / name] for name in FLAVOURS
    }


@pytest.mark.parametrize("flavour", FLAVOURS)
def test_without_a_gpu_the_errors_are_the_same(tmp_path, built, flavour):
    bare = run(*built[flavour], env=NO_GPU)
    env = {"LD_PRELOAD": LIBRARY, "GPUFED_OUTPUT": tmp_path, **NO_GPU}
    hooked = run(*built[flavour], env=env)
    assert re.match(r"cudaMalloc.*: (35|100),", bare.stdout)  # No driver, or no device.
    assert (hooked.stdout, hooked.stderr) == (bare.stdout, bare.stderr)

    bindings = run(*built[flavour], env={**env, "LD_DEBUG": "bindings"}).stderr
    ours = re.findall(r"to \S+libgpufed.so \[0\]: normal symbol `(_*cuda\w+)", bindings)
    assert ("cudaMalloc" in ours) == (flavour != "static")
    assert ("cudaLaunchKernel_ptsz" in ours) == (flavour == "per_thread")


@pytest.mark.parametrize("flavour", ["shared", "per_thread", "plugin"])
@pytest.mark.parametrize("cupti", [True, False], ids=["cupti", "hooks"])
def test_on_the_simulated_device_every_launch_is_seen(tmp_path, built, flavour, cupti):
    recording = record(tmp_path, *built[flavour], switches=["--no-cupti"] * (not cupti))
    assert set(re.findall(r": (\d+),", recording.result.stdout)) == {"0"}
    assert sum("LaunchKernel" in call.name for call in recording.calls) == 3
    assert len(recording.calls) == 11 + cupti  # Recording starts within the first call.
    if cupti:
        recording.assert_matches_truth()
        assert recording.operations[2].name == "void scale<float>(float*, float)"

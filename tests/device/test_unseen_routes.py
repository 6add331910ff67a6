"""Device memory that could slip past the hooks is measured or "not measured", never zero."""

import os
import subprocess
import sys

import pytest

LIBRARY = ("-shared", "-fPIC")


@pytest.fixture(scope="module")
def open_plugin(compile_program, driver):
    """Gives the command that opens a plugin, which only the host's run path can find."""
    host = compile_program("plugins.c", "-Wl,-rpath,$ORIGIN")

    def command(defines, *how, name="plugin.so"):
        needs = [driver] if "-DLINKED" in defines else []
        compile_program("plugins.c", *LIBRARY, *defines, *needs).replace(host.parent / name)
        return [host, name, *how]

    return command


@pytest.mark.parametrize("binding", ["now", "lazy"])
@pytest.mark.parametrize(
    ("defines", "scope", "peak"),
    [
        (["-DLINKED"], "plain", 4096),
        (["-DLOOKED_UP"], "deep", 4096),
        (["-DLOOKED_UP", "-DOLD_LIBC"], "deep", 4096),
        (["-DIDLE"], "deep", 0),
    ],
)
def test_a_plugin_that_can_be_followed_is_measured(
    profile, open_plugin, with_driver, defines, scope, peak, binding
):
    case = profile(open_plugin(defines, scope, binding, "exit"), env=with_driver)

    assert case["status"] == "ok", case["ran"].stderr
    assert (case["metrics"]["peak_device_bytes"], case["warnings"]) == (peak, [])


@pytest.mark.parametrize(("ending", "status"), [("exit", "ok"), ("kill", "killed")])
@pytest.mark.parametrize("binding", ["now", "lazy"])
def test_a_plugin_that_is_linked_past_the_hook_is_not_measured(
    profile, open_plugin, with_driver, binding, ending, status
):
    case = profile(open_plugin(["-DLINKED"], "deep", binding, ending), env=with_driver)

    assert (case["status"], case["metrics"]["peak_device_bytes"]) == (status, None)
    assert any("RTLD_DEEPBIND" in warning for warning in case["warnings"])


def test_preloading_such_a_plugin_is_a_remedy(profile, open_plugin, with_driver):
    command = open_plugin(["-DLINKED"], "deep", "now", "exit")
    plugin = str(command[0].parent / command[1])

    case = profile(command, env=with_driver | {"LD_PRELOAD": plugin})

    assert case["metrics"]["peak_device_bytes"] == 4096


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("libvulkan_radeon.so", "Vulkan"),
        ("libGLX_nvidia.so.0", "Vulkan"),
        ("libamdhip64.so.6", "HIP"),
        ("libze_intel_gpu.so.1", "Level Zero"),
    ],
)
def test_a_driver_that_is_not_recorded_is_not_measured(
    profile, open_plugin, with_driver, name, words
):
    case = profile(open_plugin(["-DIDLE"], "plain", "now", "exit", name=name), env=with_driver)

    assert (case["status"], case["metrics"]["peak_device_bytes"]) == ("ok", None)
    assert any(words in warning for warning in case["warnings"])


@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_a_plugin_in_another_namespace_is_not_measured(profile, open_plugin, with_driver, ending):
    case = profile(open_plugin(["-DLINKED"], "apart", "now", ending), env=with_driver)

    assert case["status"] == {"exit": "ok", "kill": "killed"}[ending], case["ran"].stderr
    metrics = case["metrics"]
    assert (metrics["peak_device_bytes"], metrics["peak_heap_bytes"]) == (None, None)
    assert ["dlmopen" in warning for warning in case["warnings"]] == [True, True]


@pytest.mark.parametrize(
    ("function", "words"),
    [("clIcdGetPlatformIDsKHR", "OpenCL"), ("vk_icdGetInstanceProcAddr", "Vulkan")],
)
def test_a_driver_is_known_by_its_entry_point(profile, open_plugin, function, words):
    case = profile(open_plugin([f"-DENTRY_POINT={function}"], "plain", "now", "exit"))

    assert (case["status"], case["metrics"]["peak_device_bytes"]) == ("ok", None)
    assert any(words in warning for warning in case["warnings"])


@pytest.mark.parametrize(
    ("file", "library", "peak"),
    [("dri/renderD128", "", None), ("nvidia0", "libcuda.so.1", 0), ("dri-notes", "", 0)],
)
def test_a_device_file_needs_a_known_driver(profile, with_driver, tmp_path, file, library, peak):
    own_devices = ["unshare", "--map-root-user", "--mount"]
    tried = subprocess.run([*own_devices, "true"], capture_output=True, text=True, check=False)
    if tried.returncode != 0:
        pytest.skip(f"cannot make a mount namespace here: {tried.stderr.strip()}")
    job = (
        f"import ctypes, mmap; ctypes.CDLL('{library}'); "
        f"file = open('/dev/{file}', 'r+b'); mmap.mmap(file.fileno(), 0).close()"
    )
    script = f'mount -t tmpfs none /dev && mkdir /dev/dri && echo >/dev/{file} && exec "$@"'
    command = [*own_devices, "sh", "-c", script, "sh", sys.executable, "-Sc", job]

    case = profile(command, env=with_driver | {"TMPDIR": os.fspath(tmp_path)})

    assert (case["status"], case["metrics"]["peak_device_bytes"]) == ("ok", peak)

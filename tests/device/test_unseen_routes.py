"""Device memory that could slip past the hooks is measured or "not measured", never zero."""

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

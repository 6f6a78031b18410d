"""What NVIDIA's container runtime would make of an image. The libraries are stand-ins."""

import pytest
from images import LIBRARIES, compile_c, compile_library, elfcheck

REQUIREMENT = "NVIDIA_REQUIRE_CUDA=cuda>=12.1 brand=tesla,driver>=470,driver<471"

# Laid out as the note of NVIDIA's own forward-compatibility library.
COMPAT = r"""
int cuInit(void) { return 0; }
__asm__(".section .note.cuda.fwd_compatibility, \"a\", @note\n.balign 4\n.long 19, 2f - 1f, 0\n"
        ".asciz \"NVIDIA Corporation\"\n.balign 4\n"
        "1: .asciz \"{\\\"CUDA version\\\":\\\"12.1\\\",\\\"driver\\\":[470,525,530]}\"\n"
        "2: .balign 4\n.text");
"""


@pytest.fixture
def gpu_image(image):
    files = image.folder / "files"
    driver = compile_library(files / "compat/libcuda.so.530.30.02", COMPAT, soname="libcuda.so.1")
    (files / "compat/libcuda.so.1").symlink_to(driver.name)
    runtime = compile_library(files / "libcudart.so.12", "int cudaFree(void) { return 0; }")
    source = "int cuInit(void), cudaFree(void); int main(void) { return cuInit() + cudaFree(); }"
    image.add(compile_c(files / "app", source, driver, runtime), "/app")
    image.add(runtime, f"{LIBRARIES}/{runtime.name}")
    image.configure(["/app"], "NVIDIA_VISIBLE_DEVICES=all")
    return image


def check(image, *options):
    return elfcheck(image.layout, "/app", *options)


def test_absent_driver_is_assumed(gpu_image):
    verdict = check(gpu_image)
    assert (verdict.status, verdict.codes("warning")) == (0, [])
    assert '"assumed"' in verdict.output


def test_video_libraries_are_mounted_only_on_request(gpu_image):
    decoder = compile_library(gpu_image.folder / "libnvcuvid.so.1", "int cuvidCreateDecoder(void) {}")
    source = "int cuvidCreateDecoder(void); int main(void) { return cuvidCreateDecoder(); }"
    gpu_image.add(compile_c(gpu_image.folder / "player", source, decoder), "/player")
    verdict = elfcheck(gpu_image.layout, "/player")
    assert (verdict.status, verdict.codes("warning")) == (0, ["driver-not-mounted"])
    gpu_image.configure(["/player"], "NVIDIA_DRIVER_CAPABILITIES=compute,video")
    verdict = elfcheck(gpu_image.layout, "/player")
    assert (verdict.status, verdict.codes("warning")) == (0, [])


def test_requirement_is_held_against_the_driver(gpu_image):
    gpu_image.configure(["/app"], REQUIREMENT)
    expected = {"535.104.05": None, "530": None, "525.60.13": "warning", "470.57.02": "warning"}
    for driver, severity in expected.items():
        verdict = check(gpu_image, "--driver", driver)
        found = [level for level in ["error", "warning"] if "driver-requirement" in verdict.codes(level)]
        assert found == ([severity] if severity else []), driver
    gpu_image.configure(["/app"], "NVIDIA_DISABLE_REQUIRE=true")
    assert check(gpu_image, "--driver", "525.60.13").codes("error") == []


def test_requirement_newer_than_the_tables_is_no_error(gpu_image):
    gpu_image.configure(["/app"], "NVIDIA_REQUIRE_CUDA=cuda>=40.0")
    verdict = check(gpu_image, "--driver", "990.1")
    assert (verdict.codes("error"), verdict.codes("warning")) == ([], ["driver-requirement"])


def test_compat_library_stands_in_for_a_supported_driver_only(gpu_image):
    assert check(gpu_image, "--driver", "470.57.02").codes("error") == ["driver-too-old"]
    gpu_image.add(gpu_image.folder / "files/compat", "/usr/local/cuda/compat")
    supported = check(gpu_image, "--driver", "470.57.02")
    assert supported.codes("error") == []
    assert "compat-driver" in supported.codes("note")
    assert check(gpu_image, "--driver", "510.39.01").codes("error") == ["driver-too-old"]

    assert check(gpu_image, "--driver", "550.54.14").codes("warning") == []
    gpu_image.configure(["/app"], "LD_LIBRARY_PATH=/usr/local/cuda/compat:/opt/lib")
    [hiding] = check(gpu_image, "--driver", "550.54.14").findings("warning")
    assert hiding["code"] == "compat-driver"
    assert hiding["fixes"][0]["command"].startswith("ENV LD_LIBRARY_PATH=")


def test_empty_driver_file_is_an_error_only_where_ldconfig_cannot_help(gpu_image):
    empty = gpu_image.folder / "empty"
    empty.touch()
    link = gpu_image.folder / "link"
    link.symlink_to("libcuda.so.525.60.13")
    gpu_image.add(empty, f"{LIBRARIES}/libcuda.so.525.60.13")
    gpu_image.add(link, f"{LIBRARIES}/libcuda.so.1")
    verdict = check(gpu_image)
    assert (verdict.codes("error"), verdict.codes("warning")) == ([], ["empty-driver-file"])
    assert verdict.findings("warning")[0]["fixes"][0]["command"] == f"RUN rm {LIBRARIES}/libcuda.so.525.60.13"

    gpu_image.add(empty, "/opt/lib/libcuda.so.1")
    gpu_image.configure(["/app"], "LD_LIBRARY_PATH=/opt/lib")
    assert check(gpu_image).findings("error")[0]["loader_message"] == gpu_image.start().stderr.strip()


def test_an_ngc_image_keeps_its_compat_driver_in_lib_real(gpu_image):
    gpu_image.add(gpu_image.folder / "files/compat", "/usr/local/cuda/compat/lib.real")
    assert check(gpu_image, "--driver", "470.57.02").codes("error") == []


def test_a_legacy_image_requires_its_cuda_version(gpu_image):
    gpu_image.configure(["/app"], "CUDA_VERSION=12.4.0")
    assert "driver-requirement" in check(gpu_image, "--driver", "535.104.05").codes("warning")
    assert check(gpu_image, "--driver", "550.54.14").codes("error") == []


def test_without_compute_no_driver_library_is_mounted(gpu_image):
    gpu_image.configure(["/app"], "NVIDIA_DRIVER_CAPABILITIES=utility")
    assert check(gpu_image).codes("warning") == ["driver-not-mounted"]


def test_an_images_own_driver_can_win_over_the_mounted_one(gpu_image):
    gpu_image.add(gpu_image.folder / "files/compat", "/opt/driver")
    gpu_image.configure(["/app"], "LD_LIBRARY_PATH=/opt/driver")
    assert "own-driver" in check(gpu_image, "--driver", "550.54.14").codes("warning")


def test_jetsons_runtime_mounts_more_than_the_driver(gpu_image):
    vendor = compile_library(gpu_image.folder / "libnvrm_gpu.so", "int NvRmOpen(void) {}")
    source = "int NvRmOpen(void); int main(void) { return NvRmOpen(); }"
    gpu_image.add(compile_c(gpu_image.folder / "camera", source, vendor), "/camera")
    assert elfcheck(gpu_image.layout, "/camera").codes("error") == ["library-not-found"]
    gpu_image.configure(["/camera"], "NVIDIA_REQUIRE_JETPACK_HOST_MOUNTS=base-only")
    assert elfcheck(gpu_image.layout, "/camera").codes("error") == []

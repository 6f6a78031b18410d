"""Each verdict is compared with what the image's command does in a chroot."""

import json
import zipfile

from images import LIBRARIES, compile_c, compile_library, elfcheck, wheel

MAIN = "int answer(void); int main(void) { return answer(); }"
ANSWER = "int answer(void) { return 0; }"


def assert_starts(image):
    started = image.start()
    assert started.returncode == 0, started.stderr
    verdict = elfcheck(image.layout)
    assert verdict.findings("error") == []
    assert verdict.status == 0


def first_error_as_in_chroot(image):
    started = image.start()
    assert started.returncode != 0
    verdict = elfcheck(image.layout)
    assert verdict.status == 1, verdict.errors
    return verdict.findings("error")[0], started.stderr


def add_application(image, library_folder):
    files = image.folder / "files"
    library = compile_library(files / "libanswer.so.1", ANSWER)
    image.add(compile_c(files / "app", MAIN, library), "/usr/local/bin/app")
    image.add(library, f"{library_folder}/libanswer.so.1")


def test_healthy_image_starts_and_has_no_error_anywhere(image):
    assert_starts(image)
    verdict = elfcheck(image.layout, "--all")
    assert verdict.findings("error") == []
    assert len(json.loads(verdict.output)["scenarios"]) > 300


def test_library_removed_by_a_later_layer(image):
    image.remove(f"{LIBRARIES}/libtinfo.so.6.4")
    error, real = first_error_as_in_chroot(image)
    assert error["loader_message"] == real.strip()
    assert f"RUN rm -r {LIBRARIES}/libtinfo.so.6.4" in json.dumps(error)


def test_missing_elf_interpreter(image):
    program = compile_c(
        image.folder / "app", "int main(void) {}", "-Wl,--dynamic-linker=/lib/ld-musl-x86_64.so.1"
    )
    image.add(program, "/app")
    image.configure(["/app"])
    error, real = first_error_as_in_chroot(image)
    assert "No such file or directory" in real
    assert "/lib/ld-musl-x86_64.so.1" in error["message"]


def test_missing_script_interpreter(image):
    script = image.folder / "start"
    script.write_text("#!/usr/bin/python3\n")
    script.chmod(0o755)
    image.add(script, "/usr/local/bin/start")
    image.remove("/usr/bin/python3.11")
    image.configure(["start"])
    error, real = first_error_as_in_chroot(image)
    assert "No such file or directory" in real
    assert error["code"] == "entry-point"
    assert "RUN rm -r …" in json.dumps(error, ensure_ascii=False)


def test_program_built_for_a_newer_glibc(image):
    versions = image.folder / "versions"
    versions.write_text("GLIBC_2.99 { answer; };")
    newer = compile_library(
        image.folder / "libc.so.6", ANSWER, "-nostdlib", f"-Wl,--version-script={versions}"
    )
    source = "int answer(void); void _start(void) { answer(); }"
    image.add(compile_c(image.folder / "app", source, "-nostdlib", newer), "/app")
    image.configure(["/app"])
    error, real = first_error_as_in_chroot(image)
    assert "GLIBC_2.99" in real
    assert error["loader_message"] == real.strip()


def test_ld_so_conf_counts_only_through_the_cache_that_a_gpu_runtime_rebuilds(image):
    add_application(image, "/opt/answer")
    configuration = image.folder / "answer.conf"
    configuration.write_text("/opt/answer\n")
    image.add(configuration, "/etc/ld.so.conf.d/answer.conf")
    image.remove("/etc/ld.so.cache")
    image.configure(["app"])
    error, real = first_error_as_in_chroot(image)
    assert error["loader_message"] == real.strip()
    assert any(fix["verified"] and "RUN ldconfig" in fix["command"] for fix in error["fixes"])

    image.configure(["app"], "NVIDIA_VISIBLE_DEVICES=all")
    verdict = elfcheck(image.layout)
    assert verdict.findings("error") == []
    assert any("ldconfig" in sentence for sentence in json.loads(verdict.output)["assumptions"])
    image.configure(["/bin/sh", "-c", "/sbin/ldconfig && app"])
    assert image.start().returncode == 0


def test_variables_and_working_folder_of_the_image_apply(image):
    add_application(image, "/srv/lib")
    image.configure(["app"], "LD_LIBRARY_PATH=lib", folder="/srv")
    assert_starts(image)


def test_opencv_without_libgl_installed_or_as_wheels(image, debian):
    wheels = [wheel("opencv-python", "4.10.0.84"), wheel("numpy", "1.26.4")]
    for path in wheels:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(image.folder / "packages")
    image.add(image.folder / "packages", "/usr/local/lib/python3.11/dist-packages")
    image.configure(["python3", "-c", "import cv2"])
    error, real = first_error_as_in_chroot(image)
    assert real.strip().endswith("ImportError: " + error["loader_message"])
    assert "libGL.so.1" in real

    on_top = elfcheck(debian.layout, *wheels)
    assert on_top.findings("error")[0]["loader_message"] == error["loader_message"]
    assert elfcheck(debian.layout, wheels[1]).findings("error") == []
    assert elfcheck(wheels[1]).findings("error") == []

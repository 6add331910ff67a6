"""Which source lines a page quotes, and which cases it gives a profile."""

import os

import pytest

from tests.formats.made_up_profiles import case, frame, save, site

AFTER_THE_RUN = 2_000_000_000


@pytest.fixture
def page_naming(peakmark, tmp_path):
    def draw(file, *flags):
        save(tmp_path / "p.json", case("job", {7: [site([frame("load", 2, str(file))], 4096)]}))
        assert peakmark("report", "p.json", "-o", "p.html", *flags).returncode == 0
        return (tmp_path / "p.html").read_text()

    return draw


@pytest.fixture
def source(tmp_path):
    file = tmp_path / "job.c"
    file.write_bytes(b"one\r\n\tsecret = a </script> b; // \xe9\r\n")
    os.utime(file, (1e9, 1e9))
    return file


def test_a_line_is_quoted_as_text_only_if_that_is_asked_for(page_naming, source):
    page = page_naming(source, "--source")

    assert "<code>secret = a &lt;/script&gt; b; // \ufffde9</code>" in page
    assert "a </script>" not in page
    assert "secret" not in page_naming(source)
    assert "secret" not in page_naming(source, "--no-source")


@pytest.mark.parametrize(
    "lines",
    [
        ['word = getenv_or("DB_PASSWORD", "hunter22");', "p = malloc(4096);"],
        [
            'const char* k = R"(-----BEGIN RSA PRIVATE KEY-----',
            "MIIhunter22",
            "-----END",
            "malloc(",
        ],
    ],
)
def test_a_secret_beside_the_line_is_masked(page_naming, source, lines):
    source.write_text("\n".join(lines))
    os.utime(source, (1e9, 1e9))

    page = page_naming(source, "--source")

    assert "malloc(" in page
    assert "hunter22" not in page


def test_a_file_that_was_written_since_the_run_is_not_quoted(page_naming, source):
    os.utime(source, (AFTER_THE_RUN, AFTER_THE_RUN))

    page = page_naming(source, "--source")

    assert "secret" not in page
    assert "written after the run" in page


def test_only_source_code_is_quoted(page_naming, source, tmp_path):
    source.rename(tmp_path / "notes.txt")
    source.symlink_to("notes.txt")

    assert "secret" not in page_naming(source, "--source")


def test_a_sweep_with_stacks_has_its_highest_profiles_and_case_picks_another(
    page_of_files, tmp_path
):
    cases = [
        case("job", {7: [site([frame(f"f{n}")], n << 20)]}, {"n": str(n)}) for n in range(1, 7)
    ]
    save(tmp_path / "s.json", *cases)

    summaries = page_of_files("s.json").findall(".//details[@class='card inner-profile']/summary")
    assert [summary.text.split()[1] for summary in summaries] == ["n=6", "n=5", "n=4", "n=3"]
    chosen = page_of_files("s.json", "--case", "n=2").find(".//p[@class='headline']")
    assert chosen.text.startswith("job n=2 peaked at 2.0 MiB")

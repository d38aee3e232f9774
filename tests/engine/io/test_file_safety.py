"""Exports never overwrite their input, and leave no partial or temporary file."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

import main
from engine.core import files
from engine.core.errors import InputError

ROOT = Path(__file__).parents[3]
SCENARIO = 'experiment = "estimators"\nrepetitions = 10\n[population]\nname = "data"\nfile = "class.csv"\n'
TABLE = "height\n170\n181\n"


@pytest.fixture
def scenario_path(tmp_path):
    (tmp_path / "class.csv").write_text(TABLE, encoding="utf-8")
    (path := tmp_path / "class.toml").write_text(SCENARIO, encoding="utf-8")
    return path


def simulate_sharing_violations(monkeypatch, count):
    replace = Path.replace
    failures = iter(range(count))

    def replace_unless_locked(source, target):
        if next(failures, None) is not None:
            error = PermissionError(13, "Access is denied")
            error.winerror = 5
            raise error
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", replace_unless_locked)


@pytest.mark.parametrize("options", [[], ["--each", "estimates"]])
@pytest.mark.parametrize("name", ["class.csv", "sub/../class.csv", "link.csv"])
def test_export_refuses_to_overwrite_data_file(scenario_path, capsys, name, options):
    directory = scenario_path.parent
    (directory / "sub").mkdir()
    (directory / "link.csv").hardlink_to(directory / "class.csv")
    assert main.main(["export", str(scenario_path), "-o", str(directory / name), *options]) == 2
    assert "is the data file that it reads" in capsys.readouterr().err
    assert (directory / name).read_text(encoding="utf-8") == TABLE


@pytest.mark.parametrize(("command", "name"), [("export", "a.json"), ("screenshot", "a.png"), ("handout", "a.pdf")])
def test_command_refuses_to_overwrite_its_input(scenario_path, capsys, command, name):
    path = scenario_path.rename(scenario_path.with_name(name))
    assert main.main([command, str(path), "-o", str(path)]) == 2
    assert "is this very file" in capsys.readouterr().err
    assert path.read_text(encoding="utf-8") == SCENARIO


def test_export_retries_while_another_program_holds_target(scenario_path, monkeypatch):
    simulate_sharing_violations(monkeypatch, 3)
    (output_path := scenario_path.with_name("out.csv")).write_text("old", encoding="utf-8")
    assert main.main(["export", str(scenario_path), "-o", str(output_path)]) == 0
    assert output_path.read_text(encoding="utf-8").startswith("subject,")


def test_export_says_what_to_close_if_target_stays_locked(scenario_path, monkeypatch, capsys):
    simulate_sharing_violations(monkeypatch, 100)
    (output_path := scenario_path.with_name("out.csv")).write_text("old", encoding="utf-8")
    assert main.main(["export", str(scenario_path), "-o", str(output_path)]) == 2
    assert "out.csv can't be written: another program has it open. Close it" in capsys.readouterr().err
    assert output_path.read_text(encoding="utf-8") == "old"
    assert sorted(path.name for path in output_path.parent.iterdir()) == ["class.csv", "class.toml", "out.csv"]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize(("stop", "expected_count"), [("terminate", 0), ("kill", 1)])
def test_temporary_file_of_stopped_export_is_removed_by_next_write(tmp_path, stop, expected_count):
    (path := tmp_path / "long.toml").write_text('experiment = "estimators"\nrepetitions = 1e12', encoding="utf-8")
    with subprocess.Popen([sys.executable, ROOT / "main.py", "export", path, "-o", tmp_path / "out.csv"]) as process:
        while not any(tmp_path.glob(".*")):
            assert process.poll() is None
            time.sleep(0.05)
        files.remove_abandoned_files(tmp_path)
        count_while_running = len(list(tmp_path.glob(".*")))
        getattr(process, stop)()
    assert (count_while_running, len(list(tmp_path.glob(".*")))) == (1, expected_count)
    with files.write_atomically(tmp_path / "other.csv"):
        pass
    assert list(tmp_path.glob(".*")) == []


def test_path_below_a_file_names_the_cause(scenario_path):
    with pytest.raises(InputError, match="can't be written"), files.write_atomically(scenario_path / "out.csv"):
        pass

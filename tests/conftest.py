import gc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ndotl.tools.cli import main

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")
gc.set_threshold(200_000)  # as the CLI does; the default spends a tenth of the time on long-lived objects


@pytest.fixture(scope="session")
def shared():
    """The directory beside the checkout that holds the public models and the OpenGL reference renderer."""
    directory = Path(__file__).parents[2] / "shared"
    if not (directory / "data").is_dir():
        pytest.skip("needs the public models in ../shared")
    return directory


@pytest.fixture(scope="session", params=["compiled", "numpy"])
def engine(request):
    """Each value of `engine=`. Session scope lets Hypothesis tests use it."""
    return request.param


@pytest.fixture(scope="session", autouse=True)
def disable_progress_lines():
    """They depend on the machine's load, and tests compare standard error."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("ndotl.output.progress.LOG_INTERVAL_SECONDS", float("inf"))
        yield


@pytest.fixture
def run_ndotl(tmp_path, monkeypatch, capsys):
    """Return a function that runs a command line in an empty directory, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def run_ndotl(line, *extra_arguments, status=0):
        with pytest.raises(SystemExit) as exit_info:
            main([*line.split(), *extra_arguments])
        output = capsys.readouterr()
        assert exit_info.value.code == status, output.err
        return output

    return run_ndotl

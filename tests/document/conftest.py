import pytest

from document import sample_stages
from ndotl import Error
from ndotl.document import DocumentSource
from ndotl.stages.registry import Registry


@pytest.fixture(scope="session")
def registry():
    return Registry([sample_stages])


@pytest.fixture
def load(registry, tmp_path, monkeypatch):
    """The document of a dict, or of YAML text or bytes saved as a.yaml in the working directory."""
    monkeypatch.chdir(tmp_path)

    def load(source, overrides=None, **keywords):
        if isinstance(source, str | bytes):
            (tmp_path / "a.yaml").write_bytes(source.encode() if isinstance(source, str) else source)
            source = "a.yaml"
        return DocumentSource(source, registry, **keywords).document(overrides)

    return load


@pytest.fixture
def get_load_error(load):
    def get_load_error(*arguments, **keywords):
        with pytest.raises(Error) as caught:
            load(*arguments, **keywords)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return get_load_error

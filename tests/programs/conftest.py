import pytest


@pytest.fixture(params=["compiled", "numpy"])
def engine(request):
    return request.param


def pytest_collection_modifyitems(items):
    """A fallback to NumPy would hide a fault in the compiled path."""
    for item in items:
        if item.path.parent.name == "programs":
            item.add_marker(pytest.mark.filterwarnings("error::ndotl.Notice"))

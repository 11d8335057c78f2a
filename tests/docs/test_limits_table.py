import re

from docs.markdown import ROOT
from ndotl import limits


def test_manual_documents_every_limit():
    table = (ROOT / "docs/pipeline.md").read_text("utf-8").partition("## Limits")[2]
    rows = re.findall(r"^\| `(\w+)` \|.*\| ([\d,]+)( MiB)? \|$", table, re.MULTILINE)
    documented = {name: int(number.replace(",", "")) * (2**20 if unit else 1) for name, number, unit in rows}
    assert documented == {name: value for name, value in vars(limits).items() if name.isupper()}

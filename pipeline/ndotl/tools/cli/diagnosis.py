"""Renders frames and reports their diagnoses as notices."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ndotl.debug.diagnosis import Finding
from ndotl.errors import Notice
from ndotl.output.frame import Frame
from ndotl.renderer import Renderer


def render_with_notices(renderer: Renderer, frame_overrides: Iterable[Mapping[str, Any]]) -> Iterator[Frame]:
    """Yield a frame for each set of overrides. Report the first NaN, and other findings only if every frame has one."""
    first_findings: list[Finding] = []
    all_have_findings, nan_reported = True, False
    for overrides in frame_overrides:
        frame, findings = (renderer.render(overrides), []) if nan_reported else renderer.render_and_diagnose(overrides)
        if any(finding.kind == "nan" for finding in findings):
            nan_reported = True
            _warn_of_findings(findings)
        first_findings, all_have_findings = first_findings or findings, all_have_findings and bool(findings)
        yield frame
    if all_have_findings and not nan_reported:
        _warn_of_findings(first_findings)


def _warn_of_findings(findings: list[Finding]) -> None:
    for finding in findings:
        warnings.warn(finding.message, Notice, stacklevel=1)

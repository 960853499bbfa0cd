"""What an audit says of some files, and what its fixes make of them."""

from rules.model.fix import apply_fixes
from tests.support.files import content, report


def said(files, config=None):
    """The errors and warnings."""
    return [f for f in report(files, config=config).findings if f.severity != "notice"]


def fixed(files, passes=3):
    """The files as text, once the fixes of the errors and warnings are applied."""
    for _ in range(passes):
        findings = [finding for finding in said(files) if finding.fix]
        for path in {finding.path for finding in findings}:
            fixes = {finding.fix for finding in findings if finding.path == path}
            files = files | {path: apply_fixes(content(files[path]), fixes).decode()}
    return files

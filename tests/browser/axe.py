import pytest

from tests.support.server import ROOT


def read_axe_source():
    for folder in (ROOT, *ROOT.parents):  # as Node looks for it
        if (path := folder / "node_modules" / "axe-core" / "axe.min.js").exists():
            return path.read_text()
    pytest.skip("axe-core is missing: run npm ci")

from collections.abc import Mapping

import tomli_w

from lobsite.manifest.shapes import Table


def write_manifest(site: str, forms: Mapping[str, Table]) -> str:
    """Reading the result gives the same site and tables."""
    return tomli_w.dumps({"site": site, "forms": forms} if forms else {"site": site})


def write_forms(forms: Mapping[str, Table]) -> str:
    return tomli_w.dumps({"forms": forms})

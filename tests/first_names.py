"""`tests/stored` is never edited, and imports the product by the paths that it had in 0.1.0."""

import sys
from pkgutil import resolve_name
from types import SimpleNamespace

NOW = {
    "services": {"__version__": "weighbridge:__version__"},
    "services.cases.integrity": {"broken_cases": "weighbridge.storage.events:broken_cases"},
    "services.disclosure.reading": {"read_bundle": "weighbridge.disclosure.bundle:read_bundle"},
    "services.disclosure.verifying": {
        name: f"weighbridge.disclosure.verification:{name}" for name in ("FAILED", "OK", "verify")
    },
    "services.settings": {"Settings": "weighbridge.configuration:Configuration"},
    "services.storage": {"backup": "weighbridge.storage.backup"},
    "services.storage.database": {
        name: f"weighbridge.storage.database:{name}" for name in ("Database", "database_url")
    },
    "services.storage.migrate": {"upgrade": "weighbridge.storage.backup:upgrade"},
}


def provide():
    for module, names in NOW.items():
        sys.modules[module] = SimpleNamespace(**{k: resolve_name(v) for k, v in names.items()})

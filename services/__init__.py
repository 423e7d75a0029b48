"""Weighbridge: how likely each hypothesis is, which test is worth doing next, and when to stop."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.2.0"

# The command and every process of the service import this package too, and most need no engine.
# So each name is imported when it is first used.
_HOMES = {
    "domain.assessment": ("Advice", "Assessment", "ConflictError", "NodeBeliefs", "RankedTest"),
    "domain.bundles": ("Verification",),
    "domain.changes": ("Change", "Feed"),
    "domain.documents": ("Differences",),
    "domain.events": ("RecordedFinding",),
    "domain.explanation": ("Explanation",),
    "domain.lab_rows": ("ImportReport",),
    "domain.plans": ("Batch", "Plan", "PlanStep", "TestSequence", "Triage"),
    "domain.reviews": ("Audit", "Comparison", "Learning", "ModelCheck"),
    "domain.views": ("CaseTest",),
    "errors": (
        "ClashError",
        "ForbiddenError",
        "GoneError",
        "InputError",
        "NotFoundError",
        "ServiceError",
        "TooLargeError",
    ),
    "library.base_case": ("BaseCase", "NoEffectWarning", "Sent"),
    "library.case": ("Case", "triage", "verify"),
    "library.client": ("Client", "RemoteCase"),
    "library.model": ("Model", "from_pgmpy", "load", "merge"),
}

if TYPE_CHECKING:
    from weighbridge.domain.assessment import Advice as Advice
    from weighbridge.domain.assessment import Assessment as Assessment
    from weighbridge.domain.assessment import ConflictError as ConflictError
    from weighbridge.domain.assessment import NodeBeliefs as NodeBeliefs
    from weighbridge.domain.assessment import RankedTest as RankedTest
    from weighbridge.domain.bundles import Verification as Verification
    from weighbridge.domain.changes import Change as Change
    from weighbridge.domain.changes import Feed as Feed
    from weighbridge.domain.documents import Differences as Differences
    from weighbridge.domain.events import RecordedFinding as RecordedFinding
    from weighbridge.domain.explanation import Explanation as Explanation
    from weighbridge.domain.lab_rows import ImportReport as ImportReport
    from weighbridge.domain.plans import Batch as Batch
    from weighbridge.domain.plans import Plan as Plan
    from weighbridge.domain.plans import PlanStep as PlanStep
    from weighbridge.domain.plans import TestSequence as TestSequence
    from weighbridge.domain.plans import Triage as Triage
    from weighbridge.domain.reviews import Audit as Audit
    from weighbridge.domain.reviews import Comparison as Comparison
    from weighbridge.domain.reviews import Learning as Learning
    from weighbridge.domain.reviews import ModelCheck as ModelCheck
    from weighbridge.domain.views import CaseTest as CaseTest
    from weighbridge.errors import ClashError as ClashError
    from weighbridge.errors import ForbiddenError as ForbiddenError
    from weighbridge.errors import GoneError as GoneError
    from weighbridge.errors import InputError as InputError
    from weighbridge.errors import NotFoundError as NotFoundError
    from weighbridge.errors import ServiceError as ServiceError
    from weighbridge.errors import TooLargeError as TooLargeError
    from weighbridge.library.base_case import BaseCase as BaseCase
    from weighbridge.library.base_case import NoEffectWarning as NoEffectWarning
    from weighbridge.library.base_case import Sent as Sent
    from weighbridge.library.case import Case as Case
    from weighbridge.library.case import triage as triage
    from weighbridge.library.case import verify as verify
    from weighbridge.library.client import Client as Client
    from weighbridge.library.client import RemoteCase as RemoteCase
    from weighbridge.library.model import Model as Model
    from weighbridge.library.model import from_pgmpy as from_pgmpy
    from weighbridge.library.model import load as load
    from weighbridge.library.model import merge as merge
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return globals().setdefault(
                    name, getattr(import_module(f"{__name__}.{module}"), name)
                )
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

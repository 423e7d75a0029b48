"""What each role may do."""

from enum import Enum

from weighbridge.domain.shapes import FrozenRecord
from weighbridge.errors import ForbiddenError


class Right(Enum):
    """Each right says what it allows, and lists the roles that have it."""

    READ = "read cases and models", ("viewer", "analyst", "modeller", "admin")
    REPORT = "send results", ("reporter", "analyst", "modeller", "admin")
    MANAGE_CASES = "open or change cases, or others' findings", ("analyst", "modeller", "admin")
    MANAGE_MODELS = "change models or mappings", ("modeller", "admin")
    MANAGE_KEYS = "manage keys", ("admin",)
    MANAGE_RECORDS = "see who read a case, or hold or erase one", ("admin",)


class Caller(FrozenRecord, frozen=True):
    agency: str
    principal: str
    role: str
    key_id: str

    def may(self, right: Right) -> bool:
        return self.role in right.value[1]

    def require(self, right: Right) -> None:
        action, roles = right.value
        if not self.may(right):
            raise ForbiddenError(
                f"The {self.role} role may not {action}. These may: {', '.join(roles)}."
            )

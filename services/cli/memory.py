"""What to say when a command runs out of memory."""

import resource


def shortage(error: Exception) -> str | None:
    """The message, if lack of memory may be the cause of this error."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    if limit == resource.RLIM_INFINITY:
        return "There is not enough memory for this." if isinstance(error, MemoryError) else None
    # Compiled libraries report a failed allocation in these other ways too.
    if not isinstance(error, MemoryError | ImportError | SystemError):
        return None
    return (
        f"There may not be enough memory for this: it is limited to {limit // 2**20:,} MB "
        f"(ulimit -v), and the command ended with {error!r}."
    )

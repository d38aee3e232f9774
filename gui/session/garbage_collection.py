"""Manual cycle collection. The automatic collector is disabled, since it could destroy a widget on another thread."""

import gc


def collect_garbage() -> None:
    """Run the cycle collector if enough objects have been allocated. Call it on the GUI thread only."""
    young_count, middle_count, old_count = gc.get_count()
    if young_count > 2000:
        gc.collect(2 if old_count > 20 else 1 if middle_count > 10 else 0)

"""Progress reporting, cancellation and timeouts for long tasks."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

ProgressCallback = Callable[[float], None]


@dataclass(frozen=True)
class ProgressContext:
    """`callback` is called often with the fraction done; raising from it cancels the task.

    `deadline` is in the working thread's processor time, so machine load does not change a result.
    """

    callback: ProgressCallback | None = None
    deadline: float = math.inf
    start: float = 0.0
    span: float = 1.0

    def with_timeout(self, seconds: float) -> ProgressContext:
        """A copy that expires in at most `seconds`."""
        return replace(self, deadline=min(self.deadline, time.thread_time() + seconds))

    def create_subtask(self, index: float, total: float, count: float = 1) -> ProgressContext:
        """The context for `count` of `total` equal units of the task, starting at unit `index`."""
        start = self.start + self.span * index / total
        return ProgressContext(self.callback, self.deadline, start, self.span * count / total)

    def create_indeterminate_subtask(self, fraction_done: float = 0.0) -> ProgressContext:
        """A context for a cancellable subtask of unknown length. It always reports `fraction_done`."""
        return self.create_subtask(fraction_done, 1, 0)

    def report_progress(self, fraction_done: float) -> None:
        if self.callback:
            self.callback(min(1.0, self.start + self.span * fraction_done))

    @property
    def is_expired(self) -> bool:
        return self.deadline < math.inf and time.thread_time() > self.deadline


NO_PROGRESS = ProgressContext()
